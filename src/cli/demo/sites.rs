//! The sample sites: four names on one loopback port.

use crate::actors::clock;
use crate::conduct::DAY;
use actix_web::{App, HttpRequest, HttpResponse, HttpServer, web};
use serde_json::{Value, json};

pub const SHOP: &str = "shop.localhost";
const PRODUCTS: [(&str, &str, &str, &str); 3] = [
    ("/p/teak-table", "Teak table", "1 299,00", "InStock"),
    ("/p/folding-chair", "Folding chair", "49.90", "InStock"),
    ("/p/parasol", "Parasol", "119", "OutOfStock"),
];

/// Gives the port.
pub fn start() -> std::io::Result<u16> {
    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    let port = listener.local_addr()?.port();
    let server = HttpServer::new(|| App::new().default_service(web::to(answer)))
        .workers(1)
        .disable_signals()
        .listen(listener)?;
    actix_rt::spawn(server.run());
    Ok(port)
}

async fn answer(request: HttpRequest) -> HttpResponse {
    let host = request.connection_info().host().to_owned();
    let site = host.split(['.', ':']).next().unwrap_or_default();
    match (site, request.path()) {
        (_, "/robots.txt") => HttpResponse::Ok().body("User-agent: *\nDisallow: /trade/\n"),
        (_, "/sitemap.xml") => HttpResponse::NotFound().finish(),
        ("shop", "/") => page(
            "",
            PRODUCTS
                .iter()
                .map(|product| product.0)
                .chain(["/trade/prices", "/?add-to-cart=1"]),
        ),
        ("shop", path) => product(path),
        ("cars", "/") => page("", ["/ad/hatchback"]),
        ("cars", _) => car(),
        ("theatre", "/") => page("", ["/season.ics"]),
        ("theatre", _) => calendar(),
        (_, "/") => page("", ["/a", "/b", "/c", "/d", "/e", "/f", "/g"]),
        _ => HttpResponse::Forbidden().finish(),
    }
}

fn page<'a>(head: &str, links: impl IntoIterator<Item = &'a str>) -> HttpResponse {
    let links: String = links
        .into_iter()
        .map(|link| format!("<a href=\"{link}\">{link}</a>"))
        .collect();
    HttpResponse::Ok()
        .content_type("text/html; charset=utf-8")
        .body(format!("<!doctype html><title>Sample</title>{head}{links}"))
}

fn product(path: &str) -> HttpResponse {
    let Some((_, name, price, availability)) = PRODUCTS.iter().find(|product| product.0 == path)
    else {
        return HttpResponse::NotFound().finish();
    };
    let offer = json!({"@type": "Offer", "price": price, "priceCurrency": "EUR", "availability": availability});
    described(json!({"@type": "Product", "name": name, "offers": offer}))
}

fn car() -> HttpResponse {
    described(json!({
        "@type": "Car",
        "name": "Hatchback",
        "vehicleModelDate": "2019",
        "mileageFromOdometer": {"value": 52_000, "unitCode": "SMI"},
        "offers": {"@type": "Offer", "price": "9,500", "priceCurrency": "GBP"},
    }))
}

fn described(mut thing: Value) -> HttpResponse {
    thing["@context"] = "https://schema.org".into();
    page(
        &format!("<script type=\"application/ld+json\">{thing}</script>"),
        ["/"],
    )
}

fn calendar() -> HttpResponse {
    let first_night = (clock::now() + DAY * 10).utc().format("%Y%m%d");
    let event = format!(
        "UID:tempest\nSUMMARY:The Tempest\nDTSTART:{first_night}T200000\nRRULE:FREQ=WEEKLY;COUNT=2"
    );
    HttpResponse::Ok()
        .content_type("text/calendar")
        .body(format!(
            "BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:VEVENT\n{event}\nEND:VEVENT\nEND:VCALENDAR\n"
        ))
}
