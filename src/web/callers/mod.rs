//! Reading on demand over HTTP, for the operator's back end. It can do nothing else; `docs/openapi.yaml` has it all.
//!
//! Every request is a POST, so that no proxy's log holds a user's link or search.

mod token;

pub use token::Token;

use crate::actors::call::Decline;
use crate::actors::{Service, clock};
use crate::callers::{Fetch, FetchPhoto, Reception, Search};
use actix_web::dev::Server;
use actix_web::error::InternalError;
use actix_web::http::{StatusCode, header};
use actix_web::middleware::DefaultHeaders;
use actix_web::web::{self, Bytes, Data, Json, JsonConfig};
use actix_web::{App, HttpResponse, HttpServer, guard};
use futures_util::StreamExt;
use std::convert::Infallible;
use std::net::TcpListener;

const LARGEST_REQUEST: usize = 64 * 1024;
/// Further callers wait to be accepted, since the sites need the process's other sockets.
const MOST_CONNECTIONS: usize = 2000;
/// A photo may be an SVG, which may hold a script.
const CONTENT_POLICY: &str = "default-src 'none'; sandbox";

/// The server runs once it is awaited or spawned.
pub fn start(service: Service, listener: TcpListener) -> std::io::Result<Server> {
    let token = Token::from_environment(&service.policy()).map_err(std::io::Error::other)?;
    let reception = Data::new(Reception::new(service));
    let app = move || {
        let headers = DefaultHeaders::new()
            .add((header::CONTENT_SECURITY_POLICY, CONTENT_POLICY))
            .add((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .add((header::CACHE_CONTROL, "no-store"));
        let json = JsonConfig::default()
            .limit(LARGEST_REQUEST)
            .content_type_required(false)
            .error_handler(|error, _| {
                let response = declined(Decline::bad_request(error.to_string()));
                InternalError::from_response("a caller's request was malformed", response).into()
            });
        let routes = web::scope("")
            .guard(guard::fn_guard(move |request| {
                token.is_in(request.head().headers())
            }))
            .route("/fetch", web::post().to(fetch))
            .route("/photo", web::post().to(photo))
            .route("/search", web::post().to(search))
            .default_service(web::to(no_route));
        App::new()
            .app_data(reception.clone())
            .app_data(json)
            .wrap(headers)
            .service(routes)
            .default_service(web::to(unauthorized))
    };
    // A closed connection must end its handler, or a caller who has left would still cost a request.
    run_on!(
        listener,
        HttpServer::new(app)
            .h1_allow_half_closed(false)
            .tcp_nodelay(true)
            .max_connections(MOST_CONNECTIONS)
    )
}

async fn fetch(reception: Data<Reception>, Json(request): Json<Fetch>) -> HttpResponse {
    let listing = reception.fetch(&request).await;
    listing.map_or_else(declined, |listing| HttpResponse::Ok().json(listing))
}

async fn photo(reception: Data<Reception>, Json(request): Json<FetchPhoto>) -> HttpResponse {
    reception
        .photo(&request)
        .await
        .map_or_else(declined, |photo| {
            HttpResponse::Ok()
                .content_type(photo.content_type)
                .body(photo.bytes)
        })
}

async fn search(reception: Data<Reception>, Json(request): Json<Search>) -> HttpResponse {
    reception.search(request).map_or_else(declined, |lines| {
        let lines = lines.map(|line| Bytes::from(format!("{}\n", serde_json::json!(line))));
        HttpResponse::Ok()
            .content_type("application/x-ndjson")
            .streaming(lines.map(Ok::<_, Infallible>))
    })
}

async fn no_route() -> HttpResponse {
    let advice = "send a POST to /fetch, /photo or /search";
    HttpResponse::NotFound().json(Decline::lasting("no-route", advice))
}

async fn unauthorized() -> HttpResponse {
    let advice = "send the service's token as `Authorization: Bearer TOKEN`";
    HttpResponse::Unauthorized()
        .insert_header((header::WWW_AUTHENTICATE, "Bearer"))
        .json(Decline::lasting("unauthorized", advice))
}

fn declined(decline: Decline) -> HttpResponse {
    let mut response = HttpResponse::build(match decline.code {
        Decline::BAD_REQUEST => StatusCode::BAD_REQUEST,
        _ if decline.held_by.is_some() => StatusCode::MISDIRECTED_REQUEST,
        _ if decline.retry_at.is_some() => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::UNPROCESSABLE_ENTITY,
    });
    if let Some(time) = decline.retry_at {
        let seconds = (time - clock::now()).as_secs() + 1;
        response.insert_header((header::RETRY_AFTER, seconds));
    }
    response.json(decline)
}
