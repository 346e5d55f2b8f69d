//! Our tokenizer and DOM against html5ever's answers, on seeded random markup.

use super::*;
use crate::extract::html::entities::{decode_attribute, decode_text};
use crate::extract::html::name::A;
use crate::extract::html::scan::Scan;
use crate::extract::html::tokenizer::{Token, Tokenizer};
use select::document::Document as Dom;
use select::predicate::{Name, Text};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "<", ">", "/", "</", "=", "\"", "'", " ", "\t", "-", "--", "!", "é", "word", "x=\"", "y='", "/>",
    "<a ", "<A\n", "<a/", "</a>", " href=", " HREF = ", "<p>", "</p >", "<span class=\"n\">", "</span>",
    "<div title=\"a > b\">", "<div a=b\"c>", "<div title='<a href=no>'>", "</div x='>'>", "<br/>",
    "<!--", "-->", "--!>", "<!-->", "<!--->", "<!doctype html>", "<?pi ", "<![CDATA[", "]]>", "</>",
    "<script>", "<SCRIPT ", "</script>", "</script ", "</scripts>", "<script/>", "<style>", "</style>",
    "<title>", "</TITLE>", "<xmp>", "</xmp>", "<noscript>", "</noscript>", "<noframes>", "</noframes>",
    "&amp;", "&amp", "&copy=", "&notin;", "&notit", "&#", "&#x", "233;", "150", "&nvlt;", "&", ";",
    "<svg><title/></svg>", "<svg/>", "<math><mi><style><a href=no></style></mi></math>",
    "a longer run of plain text that carries the page across a block boundary",
];

/// These are left whole: an unclosed `<svg>` ends where only a tree builder can tell.
const FOREIGN: &[&str] = &[
    "<svg><style><a href=\"#\"></a></style></svg>",
    "<svg><![CDATA[><a href=no>]]><script/><a href=\"#\"></a></svg>",
    "<svg><foreignObject><style><a href=no></style></foreignObject></svg>",
    "<svg><g><p><style><a href=no></style>",
];

fn soup(random: &mut fastrand::Rng, extra: &[&str]) -> String {
    let mut html = String::from("<body>");
    for number in 0..random.usize(1..60) {
        match random.u8(..12) {
            0 => html += &format!("<a href=\"{number}\">"),
            1 => html += &format!("<a href={number}"),
            2 if !extra.is_empty() => {
                html += &extra[random.usize(..extra.len())].replace('#', &number.to_string())
            }
            _ => html += PIECES[random.usize(..PIECES.len())],
        }
    }
    html
}

#[test]
fn links_are_those_that_html5ever_finds() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..4000 {
        let html = soup(&mut random, if round % 2 == 0 { FOREIGN } else { &[] });
        let dom = Dom::from(html.as_str());
        // A set, because the tree builder repeats an unclosed `<a>`.
        let expected: HashSet<String> = dom
            .find(Name("a"))
            .filter_map(|a| a.attr("href"))
            .map(String::from)
            .collect();
        let page = format!("{}{html}", " ".repeat(round % 64));
        for scan in [Scan::of(&page, false), Scan::visiting(&page, false, |_| {})] {
            let found = scan
                .links
                .iter()
                .map(|(href, _)| decode_attribute(href).into())
                .collect();
            assert_eq!(expected, found, "{html}");
        }
    }
}

#[test]
fn an_unclosed_svg_ends_with_the_element_around_it() {
    assert_eq!(
        CASE.links("<div><svg><path d=x/></div><script><a href=no></script><a href=a>"),
        ["/dir/a"]
    );
}

#[test]
fn text_is_what_html5ever_finds() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..4000 {
        let html = soup(&mut random, &[]);
        let expected: String = Dom::from(html.as_str())
            .find(Text)
            .map(|text| text.text())
            .collect();
        let mut found = String::new();
        for token in Tokenizer::new(&html) {
            match token {
                Token::Text(text) => found += &decode_text(text),
                Token::Start(tag) if tag.name == html::name::TITLE => {
                    found += &decode_text(tag.raw_text.unwrap_or_default())
                }
                Token::Start(tag) => found += tag.raw_text.unwrap_or_default(),
                Token::End(_) => {}
            }
        }
        assert_eq!(expected, found, "{html}");
    }
}

fn parse(html: &str) -> Result<Dom, String> {
    html::dom::parse(html, |_, _| {})
}

/// Without comments, and without the spaces whose place in a table a comment can change.
fn shape(node: select::node::Node) -> String {
    match node.name() {
        Some(name) => {
            let inside = String::from_iter(node.children().map(shape));
            format!("({name}{:?}{inside})", Vec::from_iter(node.attrs()))
        }
        None => String::from_iter(node.as_text().unwrap_or_default().split_whitespace()),
    }
}

#[test]
fn unclosed_foreign_elements_give_a_dom_and_no_way_past_the_limits() {
    let mut random = fastrand::Rng::with_seed(4);
    let pieces = [
        "<svg>",
        "<math>",
        "<section>",
        "</section>",
        "<desc>",
        "<select>",
        "<td>",
        "<table>",
        "<frameset>",
        "<textarea>",
        "<template>",
    ];
    for _ in 0..1500 {
        let html = String::from_iter((0..4).map(|_| soup(&mut random, &pieces)));
        assert!(parse(&html).is_ok(), "{html}");
    }
    // To us the style holds markup and a comment; to html5ever alone, a crowded tag would follow it.
    let crowd = String::from_iter((0..5_000).map(|n| format!("a{n} ")));
    let dom = parse(&format!(
        "<section><svg></section><style><!--</style><p {crowd}>"
    ))
    .unwrap();
    assert_eq!(dom.find(Name("p")).count(), 0);
}

#[test]
fn line_breaks_and_letter_case_do_not_change_the_dom() {
    assert_eq!(
        parse("<P Title='a\r\nb'>c\r\nd\re</P>f"),
        parse("<p title='a\nb'>c\nd\ne</p>f")
    );
}

#[test]
fn the_guarded_dom_is_selects_own() {
    let mut random = fastrand::Rng::with_seed(3);
    let trees = [
        "<table>",
        "<tr><td>",
        "</table>",
        "<b>",
        "</b>",
        "<template>",
        "</template>",
        "<body id=#>",
    ];
    for _ in 0..1500 {
        let html = soup(&mut random, &trees) + &soup(&mut random, &trees);
        let (ours, theirs) = (
            parse(&html).unwrap(),
            Dom::from(&*format!("<!doctype html>{html}")),
        );
        assert_eq!(
            shape(ours.nth(0).unwrap()),
            shape(theirs.nth(0).unwrap()),
            "{html}"
        );
    }
}

#[test]
fn pages_that_would_swell_get_no_dom() {
    let numbered = |pattern: &str, count| {
        (0..count)
            .map(|n| pattern.replace('#', &format!("{n}")))
            .collect::<String>()
    };
    for (html, reason) in [
        ("<div>".repeat(300_000), "nested"),
        ("<form><div></form>".repeat(700), "nested"),
        (format!("<p {}>", numbered("a# ", 50_000)), "attributes"),
        (
            format!("<p>{}{}", numbered("<b id=#>", 400), "<p>x".repeat(5000)),
            "too many",
        ),
        (
            format!("<p><a id={}>{}", "x".repeat(50_000), "<p>x".repeat(5000)),
            "too many",
        ),
        (
            format!(
                "{}{}",
                format!("<span {}>", numbered("a# ", 250)).repeat(100),
                "</x>".repeat(5000)
            ),
            "depth",
        ),
    ] {
        assert!(
            parse(&html).is_err_and(|error| error.contains(reason)),
            "{}",
            &html[..40]
        );
    }
}

#[test]
fn long_runs_of_any_piece_are_read_to_the_end() {
    for piece in PIECES
        .iter()
        .chain(&["<svg>", "<svg></g>", "<a b=\"", "</a"])
    {
        let html = format!("<a href=x>{}", piece.repeat(10_000));
        assert!(matches!(Tokenizer::new(&html).next(), Some(Token::Start(tag)) if tag.name == A));
        assert_eq!(Case { text: true, ..CASE }.links(&html)[0], "/dir/x");
    }
}
