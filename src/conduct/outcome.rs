//! What a reply means for the site and the page.

use super::{Time, coded};
use std::time::{Duration, UNIX_EPOCH};

coded!(Outcome {
    Read = 0 "read",
    Unchanged = 1 "unchanged",
    Redirect = 2 "redirect",
    Gone = 3 "gone",
    Refused = 4 "refused",
    Challenge = 5 "challenge",
    /// A first 429.
    Busy = 6 "busy",
    /// A second 429 for the same URL, which counts as a refusal.
    StillBusy = 7 "still-busy",
    /// Any other status below 500.
    Other = 8 "other",
    /// A 5xx, a time-out or a broken reply.
    Error = 9 "error",
    /// No connection was made, and the site is to blame.
    Unreachable = 10 "unreachable",
    /// No connection was made, and our own network may be to blame.
    Outage = 11 "outage",
    /// The site had closed the kept-alive connection, or one on which we kept it waiting. Nobody is to blame.
    Dropped = 12 "dropped",
    /// The request left and no reply came, while our own network was down.
    Lost = 13 "lost",
});

impl Outcome {
    /// A challenge page is recognised first, whatever its status.
    pub fn of(status: u16, is_challenge: bool, was_busy: bool) -> Self {
        match status {
            _ if is_challenge => Self::Challenge,
            200 | 203 => Self::Read,
            304 => Self::Unchanged,
            301..=303 | 307 | 308 => Self::Redirect,
            404 | 410 => Self::Gone,
            401 | 403 | 451 => Self::Refused,
            429 if was_busy => Self::StillBusy,
            429 => Self::Busy,
            500.. => Self::Error,
            _ => Self::Other,
        }
    }

    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Refused | Self::Challenge | Self::StillBusy)
    }

    pub fn is_error(self) -> bool {
        matches!(self, Self::Error | Self::Unreachable)
    }

    pub fn is_429(self) -> bool {
        matches!(self, Self::Busy | Self::StillBusy)
    }

    /// The site answered in the ordinary way.
    pub fn is_success(self) -> bool {
        matches!(
            self,
            Self::Read | Self::Unchanged | Self::Redirect | Self::Gone | Self::Other
        )
    }

    /// It is put down to our own network.
    pub fn is_outage(self) -> bool {
        matches!(self, Self::Outage | Self::Lost)
    }

    /// It says nothing of the site, for good or ill.
    pub fn is_blameless(self) -> bool {
        self.is_outage() || self == Self::Dropped
    }

    pub fn made_no_connection(self) -> bool {
        matches!(self, Self::Unreachable | Self::Outage)
    }
}

/// The wait that a `Retry-After` header asks for. A date is measured against the reply's own `Date`
/// as well as our clock, so that a wrong clock on either side never brings us back early.
pub fn retry_after(value: &str, date: Option<&str>, now: Time) -> Option<Duration> {
    let value = value.trim();
    let wait = if value.starts_with(|c: char| c.is_ascii_digit()) {
        Duration::try_from_secs_f64(value.parse().ok()?).unwrap_or(Duration::MAX)
    } else {
        let parse = |text: &str| {
            Some(
                Time::ZERO
                    + httpdate::parse_http_date(text)
                        .ok()?
                        .duration_since(UNIX_EPOCH)
                        .ok()?,
            )
        };
        parse(value)? - date.and_then(parse).map_or(now, |theirs| theirs.min(now))
    };
    (!wait.is_zero()).then_some(wait)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_in_each_form() {
        let now = Time(784_111_777_000_000);
        let seconds = |value, date| retry_after(value, date, now).map(|wait| wait.as_secs());
        assert_eq!(seconds(" 120 ", None), Some(120));
        assert_eq!(seconds("Sun, 06 Nov 1994 08:50:37 GMT", None), Some(60));
        assert_eq!(seconds("Sunday, 06-Nov-94 08:50:37 GMT", None), Some(60));
        assert_eq!(
            seconds(
                "Sun Nov  6 07:01:00 1994",
                Some("Sun, 06 Nov 1994 07:00:00 GMT")
            ),
            Some(60)
        );
        assert_eq!(seconds("99999999999999999999999999", None), Some(u64::MAX));
        assert_eq!(
            [
                seconds("0", None),
                seconds("-5", None),
                seconds("soon", None)
            ],
            [None; 3]
        );
    }
}
