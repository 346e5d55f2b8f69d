//! The public site: the bot page, its lists and its forms. It has its own listener, and no other routes.

mod forms;
mod letter;
mod rate;
mod sources;
mod visitor;

use crate::actors::Service;
use crate::bot_page;
use crate::fetch::signature::{DIRECTORY_PATH, DIRECTORY_TYPE, Key};
use actix_web::dev::Server;
use actix_web::http::{StatusCode, header};
use actix_web::middleware::DefaultHeaders;
use actix_web::{App, HttpResponse, HttpServer, Resource, guard, web};
use ipnet::IpNet;
use serde_json::json;
use std::net::TcpListener;
use std::sync::Mutex;
use visitor::Visitor;

/// The pages have no script, and load nothing.
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
/// The crawl needs the process's other sockets.
const MOST_CONNECTIONS: usize = 100;

struct Site {
    service: Service,
    rate: Mutex<rate::Rate>,
}

/// The server runs once it is awaited or spawned.
pub fn start(service: Service, listener: TcpListener) -> std::io::Result<Server> {
    let site = web::Data::new(Site {
        service,
        rate: Mutex::default(),
    });
    let app = move || {
        let headers = DefaultHeaders::new()
            .add((header::CONTENT_SECURITY_POLICY, CONTENT_POLICY))
            .add((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .add((header::CACHE_CONTROL, "no-cache"));
        App::new()
            .app_data(site.clone())
            .wrap(headers)
            .service(readable("/", page))
            .service(readable("/sources", sources::list))
            .service(readable("/ips.json", addresses))
            .service(readable(DIRECTORY_PATH, key_directory))
            .service(
                readable("/{form:opt-out|takedown|complaint}", forms::show).post(forms::receive),
            )
            .default_service(web::to(async |visitor: Visitor| visitor.not_found()))
    };
    run_on!(
        listener,
        HttpServer::new(app)
            .worker_max_blocking_threads(2)
            .max_connections(MOST_CONNECTIONS)
    )
}

fn readable<F, Args>(path: &str, handler: F) -> Resource
where
    F: actix_web::Handler<Args, Output = HttpResponse>,
    Args: actix_web::FromRequest + 'static,
{
    web::resource(path).route(
        web::route()
            .guard(guard::Any(guard::Get()).or(guard::Head()))
            .to(handler),
    )
}

async fn page(visitor: Visitor) -> HttpResponse {
    visitor::html(
        StatusCode::OK,
        bot_page::served(&visitor.policy, visitor.language),
    )
}

async fn addresses(visitor: Visitor) -> HttpResponse {
    let prefix = |range: &IpNet| match range.trunc() {
        IpNet::V4(range) => json!({ "ipv4Prefix": range }),
        IpNet::V6(range) => json!({ "ipv6Prefix": range }),
    };
    let prefixes: Vec<_> = visitor.policy.public.addresses.iter().map(prefix).collect();
    // An empty list would tell a firewall that every request in our name is an impostor's.
    if prefixes.is_empty() {
        return visitor.not_found();
    }
    let created = visitor
        .site
        .service
        .now()
        .utc()
        .format("%Y-%m-%dT%H:%M:%S%.6f")
        .to_string();
    HttpResponse::Ok().json(json!({ "creationTime": created, "prefixes": prefixes }))
}

async fn key_directory(visitor: Visitor) -> HttpResponse {
    let (policy, identity) = (&visitor.policy, &visitor.policy.identity);
    let Some((path, home)) = identity
        .signing_key
        .as_ref()
        .zip(identity.info_url.as_ref())
    else {
        return visitor.not_found();
    };
    let key = match Key::load(&policy.folder.join(path)) {
        Ok(key) => key,
        Err(error) => return visitor.failure(&error),
    };
    // Never the request's own Host, or anyone could have our key vouch for their domain.
    let authority = &home[url::Position::BeforeHost..url::Position::AfterPort];
    let mut response = HttpResponse::Ok();
    for signature in key.sign_directory(authority, visitor.site.service.now().utc().timestamp()) {
        response.insert_header(signature);
    }
    response
        .insert_header((header::CACHE_CONTROL, "max-age=3600"))
        .content_type(DIRECTORY_TYPE)
        .body(key.directory())
}
