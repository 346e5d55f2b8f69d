//! Where the charts' marks go. Places are percentages from the top left, so that a chart fits any screen
//! while its text keeps its size.

use crate::conduct::Time;
use crate::policy::Span;
use crate::report::terminal::roughly;
use crate::store::ledger::Request;
use crate::store::reports::PriceRow;
use serde::Serialize;
use std::time::Duration;

const MOST_BARS: i64 = 60;
/// The seconds that one bar may stand for.
const BAR_SECONDS: [i64; 12] = [
    1, 5, 15, 60, 300, 900, 3600, 10_800, 21_600, 86_400, 604_800, 2_419_200,
];
const MOST_GAPS: usize = 120;

/// How a request ended, as a colour.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tone {
    Answered,
    Refused,
    Failed,
}

impl Tone {
    const ALL: [Self; 3] = [Self::Answered, Self::Refused, Self::Failed];

    fn of(request: &Request) -> Self {
        match request.outcome {
            Some(outcome) if outcome.is_refusal() || outcome.is_429() => Self::Refused,
            Some(outcome) if !outcome.is_success() => Self::Failed,
            _ => Self::Answered,
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Mark {
    pub x: f64,
    pub y: f64,
    /// Of a bar.
    pub height: f64,
    pub tone: Tone,
    pub title: String,
}

#[derive(Debug, Serialize)]
pub struct Chart {
    pub marks: Vec<Mark>,
    /// The room that each mark has.
    pub width: f64,
    /// Labelled heights.
    pub levels: Vec<(f64, String)>,
    pub from: Time,
    pub to: Time,
}

#[derive(Debug, Serialize)]
pub struct Volume {
    pub chart: Chart,
    pub requests: usize,
    pub bar: Span,
}

#[derive(Debug, Serialize)]
pub struct Gaps {
    pub chart: Chart,
    pub promise_y: Option<f64>,
    pub shortest: String,
    /// Gaps shorter than today's promise, which may have been another when they were made.
    pub under: usize,
}

fn percent(part: f64, whole: f64) -> f64 {
    (part / whole * 10_000.0).round() / 100.0
}

/// Requests over time, stacked by how they ended.
pub fn volume(requests: &[Request]) -> Option<Volume> {
    let seconds = |request: &Request| request.started_at.0 / 1_000_000;
    let (first, last) = (
        requests.iter().map(seconds).min()?,
        requests.iter().map(seconds).max()?,
    );
    let step = BAR_SECONDS
        .into_iter()
        .find(|step| last / step - first / step < MOST_BARS)?;
    let mut counts = vec![[0; 3]; (last / step - first / step + 1) as usize];
    for request in requests {
        counts[(seconds(request) / step - first / step) as usize][Tone::of(request) as usize] += 1;
    }
    let start_of = |bar: usize| Time((first / step + bar as i64) * step * 1_000_000);
    let top = counts
        .iter()
        .map(|bar| bar.iter().sum::<u32>())
        .max()?
        .next_multiple_of(2);
    let (bars, whole) = (counts.len() as f64, f64::from(top));
    let mut marks = Vec::new();
    for (at, bar) in counts.iter().enumerate() {
        let mut stacked = 0;
        for (tone, &count) in Tone::ALL
            .into_iter()
            .zip(bar)
            .filter(|(_, count)| **count > 0)
        {
            stacked += count;
            marks.push(Mark {
                x: percent(at as f64, bars),
                y: percent(f64::from(top - stacked), whole),
                height: percent(count.into(), whole),
                tone,
                title: format!("{count} from {}", start_of(at)),
            });
        }
    }
    let levels = [(0.0, top), (50.0, top / 2), (100.0, 0)];
    Some(Volume {
        chart: Chart {
            marks,
            width: percent(0.8, bars),
            levels: levels.map(|(y, count)| (y, count.to_string())).into(),
            from: start_of(0),
            to: start_of(counts.len()),
        },
        requests: requests.len(),
        bar: Span::seconds(step as u64),
    })
}

/// The wait before each of the latest requests, from the end of the reply before it. The scale is linear, and
/// a long rest is drawn at its top, so that the gaps near the promise can be told apart.
pub fn gaps(requests: &[Request], promise: Option<Duration>) -> Option<Gaps> {
    let latest = &requests[requests.len().saturating_sub(MOST_GAPS + 1)..];
    let gap =
        |pair: &[Request]| pair[1].started_at - pair[0].ended_at.unwrap_or(pair[0].started_at);
    let gaps: Vec<_> = latest.windows(2).map(gap).collect();
    let shortest = *gaps.iter().min()?;
    let usual = promise
        .filter(|promise| !promise.is_zero())
        .unwrap_or(shortest);
    let unit = usual.max(Duration::from_millis(1));
    let top = unit * 3;
    let y = |gap: Duration| percent(top.saturating_sub(gap).as_secs_f64(), top.as_secs_f64());
    let marks = gaps
        .iter()
        .zip(&latest[1..])
        .enumerate()
        .map(|(at, (gap, request))| Mark {
            x: percent(at as f64 + 0.5, gaps.len() as f64),
            y: y(*gap),
            height: 0.0,
            tone: Tone::of(request),
            title: format!(
                "{} before {} at {}",
                waited(*gap),
                request.url,
                request.started_at
            ),
        });
    let level = |gap: Duration| {
        (
            y(gap),
            format!("{}{}", if gap == top { "≥" } else { "" }, Span(gap)),
        )
    };
    Some(Gaps {
        chart: Chart {
            marks: marks.collect(),
            width: percent(1.0, gaps.len() as f64),
            levels: vec![
                level(top),
                level(unit * 2),
                level(unit),
                (100.0, "0".into()),
            ],
            from: latest[1].started_at,
            to: latest.last()?.started_at,
        },
        promise_y: promise.map(y),
        shortest: waited(shortest),
        under: gaps.iter().filter(|gap| Some(**gap) < promise).count(),
    })
}

fn waited(gap: Duration) -> String {
    match gap.as_secs() {
        0 => format!("{gap:.1?}"),
        1..600 => format!("{gap:.3?}"),
        _ => roughly(gap),
    }
}

#[derive(Debug, Serialize)]
pub struct Trend {
    /// An SVG path, of steps.
    pub path: String,
    pub lowest: f64,
    pub highest: f64,
}

/// A price's history, oldest first, up to now. A price that never changed has none.
pub fn trend(history: &[PriceRow], now: Time) -> Option<Trend> {
    let currency = &history.last()?.currency;
    let comparable = history.iter().filter(|row| row.currency == *currency);
    let points: Vec<(Time, f64)> = comparable
        .filter_map(|row| Some((row.seen_at, row.price.as_ref()?.parse().ok()?)))
        .collect();
    let prices = points.iter().map(|(_, price)| *price);
    let (lowest, highest) = (prices.clone().reduce(f64::min)?, prices.reduce(f64::max)?);
    let (start, first) = points[0];
    // A last step that was seen just now still gets some width.
    let span = (now - start).as_secs_f64().max(1.0) * 1.1;
    let y = |price: f64| percent(highest - price, highest - lowest);
    let steps = points[1..].iter().map(|(seen_at, price)| {
        format!(
            "H{}V{}",
            percent((*seen_at - start).as_secs_f64(), span),
            y(*price)
        )
    });
    (lowest < highest).then(|| Trend {
        path: format!("M0 {}{}H100", y(first), steps.collect::<String>()),
        lowest,
        highest,
    })
}
