//! The dashboard's routes, and the headers that keep other sites away from it.

use super::{Listing, Subject, metrics, overview_page, site_page};
use crate::actors::Service;
use crate::report::{self, SiteFilter};
use crate::store;
use actix_web::dev::Server;
use actix_web::http::{StatusCode, header};
use actix_web::middleware::DefaultHeaders;
use actix_web::web::{self, Data, Query};
use actix_web::{App, HttpResponse, HttpServer, guard};
use std::net::TcpListener;
use url::{Host, Url};

const CONTENT_POLICY: &str = "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
/// The crawl needs the process's other sockets.
const MOST_CONNECTIONS: usize = 50;

/// The server runs once it is awaited or spawned.
pub fn start(service: Service, listener: TcpListener) -> std::io::Result<Server> {
    let is_private = listener.local_addr()?.ip().to_canonical().is_loopback();
    let service = Data::new(service);
    let app = move || {
        let headers = DefaultHeaders::new()
            .add((header::CONTENT_SECURITY_POLICY, CONTENT_POLICY))
            .add((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .add((header::REFERRER_POLICY, "no-referrer"))
            .add((header::CACHE_CONTROL, "no-store"));
        let is_misdirected = guard::fn_guard(move |request| {
            let host = request.head().headers().get(header::HOST);
            is_private && host.is_some_and(|host| !host.to_str().is_ok_and(is_fixed))
        });
        let routes = web::scope("")
            .guard(guard::Any(guard::Get()).or(guard::Head()))
            .route("/", web::to(overview))
            .route("/site", web::to(site))
            .route("/style.css", web::to(style))
            .route("/metrics", web::to(metrics))
            .route("/healthz", web::to(health))
            .default_service(web::to(async || {
                text(StatusCode::NOT_FOUND, "There is no such page.")
            }));
        App::new()
            .app_data(service.clone())
            .wrap(headers)
            .service(
                web::scope("")
                    .guard(is_misdirected)
                    .default_service(web::to(misdirected)),
            )
            .service(routes)
            .default_service(web::to(read_only))
    };
    run_on!(
        listener,
        HttpServer::new(app)
            .worker_max_blocking_threads(2)
            .max_connections(MOST_CONNECTIONS)
    )
}

/// Whether no DNS record can decide where this `Host` leads. Any other name could be pointed at loopback by
/// its owner, whose page could then read ours.
fn is_fixed(host: &str) -> bool {
    Url::parse(&format!("http://{host}")).is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        address => address.is_some(),
    })
}

fn text(status: StatusCode, text: &str) -> HttpResponse {
    HttpResponse::build(status)
        .content_type("text/plain; charset=utf-8")
        .body(format!("{text}\n"))
}

fn page(html: store::Result<Option<String>>) -> HttpResponse {
    match html {
        Ok(Some(html)) => HttpResponse::Ok()
            .content_type("text/html; charset=utf-8")
            .body(html),
        Ok(None) => text(StatusCode::NOT_FOUND, "That site is not known."),
        Err(error) => text(StatusCode::SERVICE_UNAVAILABLE, &error.to_string()),
    }
}

async fn misdirected() -> HttpResponse {
    text(
        StatusCode::MISDIRECTED_REQUEST,
        "On loopback the dashboard answers only to localhost or an address.",
    )
}

async fn read_only() -> HttpResponse {
    let mut response = HttpResponse::MethodNotAllowed();
    response
        .insert_header((header::ALLOW, "GET, HEAD"))
        .finish()
}

async fn overview(service: Data<Service>, Query(listing): Query<Listing>) -> HttpResponse {
    let html =
        service.report(move |store, policy, now| overview_page(store, policy, now, &listing));
    page(html.await.map(Some))
}

async fn site(service: Data<Service>, Query(subject): Query<Subject>) -> HttpResponse {
    page(
        service
            .report(move |store, policy, now| site_page(store, policy, now, &subject))
            .await,
    )
}

async fn style() -> HttpResponse {
    HttpResponse::Ok()
        .content_type("text/css; charset=utf-8")
        .body(include_str!("templates/style.css"))
}

async fn metrics(service: Data<Service>) -> HttpResponse {
    let roll = service
        .report(|store, policy, now| report::roll(store, policy, now, &SiteFilter::default()));
    // The other figures matter most when the database fails.
    let standings = roll.await.map(|roll| roll.counts).unwrap_or_default();
    HttpResponse::Ok()
        .content_type("text/plain; version=0.0.4; charset=utf-8")
        .body(metrics::text(&service.status(), &standings))
}

async fn health(service: Data<Service>) -> HttpResponse {
    let status = service.status();
    match status.database_error.or(status.standing_by) {
        None => text(StatusCode::OK, "ok"),
        Some(error) => text(StatusCode::SERVICE_UNAVAILABLE, &error),
    }
}
