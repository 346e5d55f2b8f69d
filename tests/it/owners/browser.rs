//! The page and its forms, on a phone, in each language.

use super::*;
use crate::support::browser::Browser;
use houseguest::bot_page::Language;
use serde_json::json;

const WIDTH: u32 = 360;
const SETTINGS: &str = "preset = 'events'
identity = { operator = 'Example Ltd', purpose = 'We list what is on in town, and link back to you.', signing_key = 'bot.key' }
politeness.daily_cap = 5000
schedule = { window = '01:00-06:00', timezone = 'Europe/Paris' }
public.sources = true
public.addresses = ['192.0.2.0/28', '2001:db8:1234:5678::/64']
public.reverse_dns = 'bot.example.org'
[[site]]
url = 'tickets.test'
not_read = 'Its terms do not allow it.'";

fn click(browser: &mut Browser, selector: &str) {
    browser.go(&format!("document.querySelector('{selector}').click()"));
}

fn fill(browser: &mut Browser, id: &str, text: &str) {
    browser.evaluate(&format!(
        "document.getElementById('{id}').value = {}",
        json!(text)
    ));
}

/// The page is in the language, fits the screen, and has a label for each field.
fn inspect(browser: &mut Browser, code: &str, name: &str) {
    assert_eq!(
        browser.evaluate("document.documentElement.lang"),
        code,
        "{name}"
    );
    assert_eq!(
        browser.evaluate("document.documentElement.scrollWidth"),
        WIDTH,
        "{name}"
    );
    let is_sound =
        "[...document.querySelectorAll('input, textarea')].every(field => field.labels.length == 1)
        && document.scripts.length == 0 && getComputedStyle(document.body).maxWidth != 'none'";
    assert_eq!(browser.evaluate(is_sound), true, "{name}");
    // For a person to look at.
    if let Ok(folder) = std::env::var("HOUSEGUEST_SCREENSHOTS") {
        std::fs::write(format!("{folder}/{code}-{name}.png"), browser.screenshot()).unwrap();
    }
}

#[test]
fn an_owner_finds_and_sends_each_form() {
    let Some(mut browser) = Browser::start() else {
        return left_out("the forms in a browser, which need chromium");
    };
    for Language { code, .. } in Language::all() {
        let world = World::new();
        let (site, browser) = (world.named_site("shop.test"), &mut browser);
        world.ok(&["key", "new"]);
        let public = Public::start(&world, SETTINGS, &site);
        browser.emulate(WIDTH, "light");
        browser.go(&format!("location = 'http://{}/'", public.address));
        click(browser, &format!("nav [lang={code}]"));
        inspect(browser, code, "page");
        click(browser, "main [href^=sources]");
        inspect(browser, code, "sources");

        let message = "</textarea><script>alert(1)</script>\nà bientôt";
        for (form, field, wrong) in [
            ("complaint", "site", "a shop"),
            ("takedown", "url", "my page"),
            ("opt-out", "site", "co.uk"),
        ] {
            click(browser, "header > a");
            click(browser, &format!("main [href^={form}]"));
            inspect(browser, code, form);
            for (id, text) in [
                (field, wrong),
                ("email", "owner@shop.test"),
                ("message", message),
            ] {
                fill(browser, id, text);
            }
            click(browser, "button");
            inspect(browser, code, &format!("{form}-fault"));
            assert_eq!(
                browser.evaluate("document.querySelector('[aria-invalid]').id"),
                field
            );
            fill(browser, field, "shop.test/p1");
            click(browser, "button");
            inspect(browser, code, &format!("{form}-sent"));
            let inbox = world.json(&["ctl", "inbox"]);
            let request = inbox.as_array().unwrap().last().unwrap();
            assert_eq!(
                [&request["kind"], &request["site"], &request["message"]],
                [form, "shop.test", message]
            );
        }
        site.assert_silent();
    }
}
