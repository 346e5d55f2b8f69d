//! Challenge pages, and the ordinary pages that resemble them.

use super::*;

#[test]
fn challenge_pages_give_their_vendor_and_nothing_else() {
    for (vendor, body) in [
        ("Cloudflare", "<script>window._cf_chl_opt={}</script>"),
        ("Cloudflare", "<span class=\"cf-error-code\">1020</span>"),
        (
            "DataDome",
            "<script src='https://ct.captcha-delivery.com/c.js'></script>",
        ),
        (
            "Akamai",
            "<title>Access Denied</title>Reference&#32;&#35;18",
        ),
        ("HUMAN", "<div id=px-captcha></div>"),
        (
            "Imperva",
            "<iframe>Request unsuccessful. Incapsula incident ID: 1</iframe>",
        ),
        ("Imperva", "<script src='/_Incapsula_Resource?a'></script>"),
        ("Vercel", "<title>Vercel Security Checkpoint</title>"),
        ("Anubis", "<script id=anubis_challenge>{}</script>"),
        (
            "Sucuri",
            "<title>Sucuri WebSite Firewall - Access Denied</title><h1>Access Denied</h1>",
        ),
        (
            "SiteGround",
            "<meta http-equiv=refresh content='0;/.well-known/sgcaptcha/?r=/'>",
        ),
    ] {
        let reading = Case {
            robots_tags: &["noindex"],
            text: true,
            ..CASE
        }
        .read(format!("{body}<a href=/solve>go</a>"));
        assert_eq!(reading.challenge, Some(vendor), "{body}");
        assert!(reading.links.is_empty() && reading.refresh.is_none() && reading.article.is_none());
        assert!(!reading.directives.noindex);
    }
}

#[test]
fn scripts_styles_and_comments_are_not_text() {
    let noise = "<script>let words = 'in a script';</script><!-- a > remark --><style>p { top: 0 }</style>\n";
    let page = format!("{}<div id=px-captcha></div>", noise.repeat(500));
    assert_eq!(CASE.read(page).challenge, Some("HUMAN"));
}

#[test]
fn widgets_prose_and_full_pages_are_not_challenges() {
    for body in [
        "<script src=/cdn-cgi/challenge-platform/main.js></script><div class=g-recaptcha>".into(),
        "<p>Look for _cf_chl_opt or px-captcha in the page.".into(),
        "<span class=cf-error-code>522</span>".into(),
        "<title>Access Denied</title>Members only".into(),
        format!(
            "<script src=/_Incapsula_Resource></script>{}",
            "Teak table. ".repeat(20)
        ),
        format!("<div id=px-captcha></div>{}", "Teak table. ".repeat(200)),
    ] {
        assert_eq!(CASE.read(&body).challenge, None, "{body}");
    }
}

#[test]
fn only_decisive_headers_count() {
    assert_eq!(
        challenge::by_header("cf-mitigated", " Challenge"),
        Some("Cloudflare")
    );
    assert_eq!(
        challenge::by_header("x-amzn-waf-action", "captcha"),
        Some("AWS WAF")
    );
    assert_eq!(challenge::by_header("x-datadome", "protected"), None);
    assert_eq!(
        challenge::by_header("content-security-policy", "captcha-delivery.com"),
        None
    );
}
