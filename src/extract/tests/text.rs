//! Main text, and what a page says of it.

use super::*;

const FIRST: &str = "The council voted on Monday to plant four hundred lime trees along the river before the spring.";
const SECOND: &str = "Gardeners had asked for them since the old avenue was felled, and will water them for two summers.";
const THIRD: &str = "Work starts at the north bridge, where the towpath stays open, and should reach the weir by March.";

fn article(html: impl AsRef<[u8]>) -> Article {
    Case { text: true, ..CASE }.read(html).article.unwrap()
}

#[test]
fn an_article_comes_without_what_surrounds_it() {
    let long =
        "I have lived here for many years, and have much to say about those trees. ".repeat(12);
    let html = format!(
        "<title>Trees for the river - The Post</title><nav><a href=/>Home</a></nav>
        <div class='page has-sidebar'><article class='post tag-social'><p>Local<h1>Trees for the river</h1>
        <div class=storyByline>By a reporter of this paper, who was at the meeting.</div><p>{FIRST}
        <figure><img src=a><figcaption>The bank as it is today, seen from the bridge.</figcaption></figure>
        <p><a href=/other>Read next: a story about something else</a><h2>Why now</h2><p>{SECOND}
        <p style='color: red; display : none'>Nobody sees this sentence.<p>{THIRD}<h3>More</h3>
        <ul><li><a href=/1>One more story</a><li><a href=/2>And another</a></ul></article>
        <div><h3><a href=/3>The headline of quite another story</a></h3><p>{FIRST}</div>
        <div id=comments><div><p>{long}</div></div></div><footer>{SECOND}</footer>"
    );
    assert_eq!(
        article(html).text,
        [FIRST, "Why now", SECOND, THIRD].join("\n")
    );
}

#[test]
fn an_article_in_parts_is_whole() {
    let part = |text: String| {
        format!("<div><div class=article-body>{text}</div><div class=ad>Buy</div></div>")
    };
    let long = format!("<p>{FIRST}").repeat(9);
    let text = article(format!(
        "<main>{}{}</main>",
        part(long),
        part(format!("<p>{SECOND}<p>{THIRD}"))
    ))
    .text;
    assert!(
        text.starts_with(FIRST) && text.ends_with(THIRD) && !text.contains("Buy"),
        "{text}"
    );
}

#[test]
fn a_misleading_class_does_not_lose_the_article() {
    let html = format!(
        "<p>Menu</p><div class=sidebar-layout><div>{}</div></div>",
        format!("<p>{FIRST}").repeat(6)
    );
    assert_eq!(article(html).text, [FIRST; 6].join("\n"));
}

#[test]
fn short_pages_and_lists_keep_their_text() {
    assert_eq!(article("<p>Slow</p>").text, "Slow");
    assert_eq!(article("<footer>Only this</footer>").text, "Only this");
    assert_eq!(article("Plain\r\ntext\n").text, "Plain\ntext");
    let contents = format!(
        "<h1>Index</h1><ul><li><a href=a>A</a><li><a href=b>B</a></ul><footer>{FIRST} {SECOND}</footer>"
    );
    assert_eq!(article(contents).text, "Index\nA\nB");
}

#[test]
fn a_manual_keeps_its_code_tables_and_sections() {
    let html = format!(
        "<p>{FIRST}<pre>\nif a:\r\n    <span class=comment># b</span></pre><table><tr><th>k<th>v<tr><td>1<td>2</table>
        <section id=comments><p>{SECOND}</section><div class=sect2 id=date-types><p>{THIRD}</div>"
    );
    assert_eq!(
        article(html).text,
        [FIRST, "if a:\n    # b", "k\tv", "1\t2", SECOND, THIRD].join("\n")
    );
}

#[test]
fn text_reads_as_a_browser_shows_it() {
    let html = "<p> a\n <b>b</b>c&nbsp; d&shy;e\u{1b}\0 &lt;£<br>f<script>g</script><svg><text>h</text></svg> <select><option>i</select>j";
    assert_eq!(article(html).text, "a bc de <£\nf j");
}

#[test]
fn deep_nesting_keeps_its_text() {
    assert_eq!(
        article(format!("{}a<p>b", "<div>".repeat(100_000))).text,
        "a\nb"
    );
}

#[test]
fn title_language_date_and_canonical() {
    let stated = article(
        "<html lang=PT_br><title> A &amp;\n B </title><link rel=canonical href=/c#x>
        <meta property=article:published_time content=2026-05-01T10:00:00+02:00>",
    );
    assert_eq!(stated.title.as_deref(), Some("A & B"));
    assert_eq!(stated.language.as_deref(), Some("pt-BR"));
    assert_eq!(stated.published.as_deref(), Some("2026-05-01T08:00:00Z"));
    assert_eq!(stated.canonical.unwrap().as_str(), "http://site.test/c");

    let sparse = article(
        r#"<html lang="{{x}}"><script type=application/ld+json>{"datePublished" : "2026-05-01"}</script><h1>H"#,
    );
    assert_eq!(
        (
            sparse.title.as_deref(),
            sparse.language,
            sparse.published.as_deref()
        ),
        (Some("H"), None, Some("2026-05-01"))
    );
}
