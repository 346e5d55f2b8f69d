//! The public page of promises, written from the policy in force.

mod document;
mod language;
mod outline;
#[cfg(test)]
mod tests;

pub use language::Language;

use crate::policy::Policy;
use minijinja::{Environment, Value, context};
use std::sync::LazyLock;

/// The page as Markdown, for the operator to publish anywhere. Its links assume that the public site stands at
/// `identity.info_url`.
pub fn markdown(policy: &Policy, language: &Language) -> String {
    outline::write(policy, language, public_site(policy).as_deref())
}

/// The page for a terminal.
pub fn text(policy: &Policy, language: &Language) -> String {
    document::to_text(&markdown(policy, language))
}

/// The page as one HTML file that needs no other.
pub fn html(policy: &Policy, language: &Language) -> String {
    let body = Value::from_safe_string(document::to_html(&markdown(policy, language)));
    render(
        "page.html",
        policy,
        language,
        context! { body, served => false },
    )
}

/// The page as the public site serves it, with links relative to wherever that site stands.
pub fn served(policy: &Policy, language: &Language) -> String {
    let body = Value::from_safe_string(document::to_html(&outline::write(
        policy,
        language,
        Some(""),
    )));
    render("page.html", policy, language, context! { body })
}

fn public_site(policy: &Policy) -> Option<String> {
    let url = policy
        .public
        .listen
        .and(policy.identity.info_url.as_ref())?;
    Some(format!(
        "{}/",
        url[..url::Position::AfterPath].trim_end_matches('/')
    ))
}

/// Their names end in `.html`, so every value is escaped.
static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut templates = Environment::new();
    for (name, source) in [
        ("layout.html", include_str!("templates/layout.html")),
        ("style.css", include_str!("templates/style.css")),
        ("page.html", include_str!("templates/page.html")),
        ("form.html", include_str!("templates/form.html")),
        ("notice.html", include_str!("templates/notice.html")),
        ("sources.html", include_str!("templates/sources.html")),
    ] {
        templates
            .add_template(name, source)
            .expect("the templates are valid");
    }
    templates
});

/// One of the public site's pages. Besides `values`, a template sees the language's phrases as `t`.
pub fn render(template: &str, policy: &Policy, language: &Language, values: Value) -> String {
    let languages: Vec<_> = Language::all()
        .iter()
        .map(|other| context! { code => other.code, name => other.phrase("language") })
        .collect();
    let shared = context! {
        bot => policy.identity.name.as_str(),
        contact => policy.identity.contact.as_deref(),
        lang => language.code,
        languages,
        t => minijinja::value::Serde(&language.phrases),
    };
    let page = TEMPLATES
        .get_template(template)
        .and_then(|page| page.render(context! { ..values, ..shared }));
    page.expect("the templates take any values")
}
