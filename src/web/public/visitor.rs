//! Whoever asks for a page: their language, and pages written in it.

use super::Site;
use crate::bot_page::{self, Language};
use crate::policy::Policy;
use actix_web::dev::Payload;
use actix_web::http::StatusCode;
use actix_web::http::header::{self, AcceptLanguage, ContentType, Header, Quality};
use actix_web::{FromRequest, HttpRequest, HttpResponse, web};
use minijinja::{Value, context};
use std::future::{Ready, ready};
use std::sync::Arc;

pub(super) struct Visitor {
    pub site: web::Data<Site>,
    pub policy: Arc<Policy>,
    pub language: &'static Language,
    pub request: HttpRequest,
}

impl FromRequest for Visitor {
    type Error = actix_web::Error;
    type Future = Ready<Result<Self, Self::Error>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let site = request
            .app_data::<web::Data<Site>>()
            .expect("the app has its site")
            .clone();
        let chosen = parameter(request, "lang").and_then(|code| Language::find(&code));
        let preferred = || {
            let mut accepted = AcceptLanguage::parse(request).ok()?;
            accepted.retain(|language| language.quality > Quality::ZERO);
            accepted
                .ranked()
                .iter()
                .find_map(|tag| Language::find(tag.item()?.as_str()))
        };
        let language = chosen.or_else(preferred).unwrap_or_else(Language::english);
        ready(Ok(Self {
            policy: site.service.policy(),
            site,
            language,
            request: request.clone(),
        }))
    }
}

pub(super) fn parameter(request: &HttpRequest, name: &str) -> Option<String> {
    let mut pairs = url::form_urlencoded::parse(request.query_string().as_bytes());
    pairs
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into_owned())
}

pub(super) fn html(status: StatusCode, page: String) -> HttpResponse {
    HttpResponse::build(status)
        .insert_header(ContentType::html())
        .insert_header((header::VARY, "Accept-Language"))
        .body(page)
}

impl Visitor {
    pub fn page(&self, status: StatusCode, template: &str, values: Value) -> HttpResponse {
        html(
            status,
            bot_page::render(template, &self.policy, self.language, values),
        )
    }

    /// A page of one sentence. `title` is a phrase's key.
    pub fn notice(&self, status: StatusCode, title: &str, text: &str) -> HttpResponse {
        self.page(
            status,
            "notice.html",
            context! { title => self.language.phrase(title), text },
        )
    }

    pub fn not_found(&self) -> HttpResponse {
        self.notice(
            StatusCode::NOT_FOUND,
            "site_not_found_title",
            self.language.phrase("site_not_found"),
        )
    }

    /// The cause goes to the log alone.
    pub fn failure(&self, error: &dyn std::fmt::Display) -> HttpResponse {
        log::error!("the public site: {error:#}");
        self.notice(
            StatusCode::SERVICE_UNAVAILABLE,
            "site_failed_title",
            self.language.phrase("site_failed"),
        )
    }
}
