//! Showing the forms, and filing what they send.

use super::letter::{Faults, Form, Typed};
use super::rate;
use super::visitor::Visitor;
use crate::policy::OptOut;
use actix_web::http::{StatusCode, header};
use actix_web::{HttpResponse, web};
use minijinja::context;
use std::net::Ipv4Addr;
use std::sync::PoisonError;
use std::time::Duration;

/// Every field at its limit fits, even with each character sent as three escapes.
const MOST_BYTES: usize = 256 * 1024;
const LONGEST_UPLOAD: Duration = Duration::from_secs(20);

pub(super) async fn show(visitor: Visitor, form: web::Path<Form>) -> HttpResponse {
    page(&visitor, *form, &Typed::default(), &Faults::new())
}

fn page(visitor: &Visitor, form: Form, typed: &Typed, faults: &Faults) -> HttpResponse {
    let (language, public) = (visitor.language, &visitor.policy.public);
    let [title, intro] = match form {
        Form::OptOut if public.opt_out == OptOut::StopFirst => {
            ["form_opt_out_title", "form_opt_out_at_once"]
        }
        Form::OptOut => ["form_opt_out_title", "form_opt_out_reviewed"],
        Form::Takedown => ["form_takedown_title", "form_takedown_intro"],
        Form::Complaint => ["form_complaint_title", "form_complaint_intro"],
    }
    .map(|key| language.phrase(key));
    let kept_for = language.duration(public.keep_emails.0);
    let fields = form.fields().iter().map(|field| {
        let most = language.number(field.most as u64);
        context! {
            name => field.name,
            most => field.most,
            required => field.required,
            value => typed.get(field),
            label => language.phrase(&format!("form_{}", field.name)),
            hint => language.say(&format!("form_{}_hint", field.name), &[("time", &kept_for)]),
            fault => faults.get(field.name).map(|fault| language.say(fault, &[("count", &most)])),
        }
    });
    let status = if faults.is_empty() {
        StatusCode::OK
    } else {
        StatusCode::BAD_REQUEST
    };
    visitor.page(
        status,
        "form.html",
        context! { title, intro, fields => fields.collect::<Vec<_>>() },
    )
}

pub(super) async fn receive(
    visitor: Visitor,
    form: web::Path<Form>,
    body: web::Payload,
) -> HttpResponse {
    let refuse =
        |status, why| visitor.notice(status, "form_failed_title", visitor.language.phrase(why));
    let typed = match tokio::time::timeout(LONGEST_UPLOAD, body.to_bytes_limited(MOST_BYTES)).await
    {
        Ok(Ok(Ok(bytes))) => Typed::parse(&bytes),
        Ok(Err(_)) => return refuse(StatusCode::PAYLOAD_TOO_LARGE, "form_too_large"),
        _ => return refuse(StatusCode::BAD_REQUEST, "form_unreadable"),
    };
    let letter = match form.read(&typed) {
        Ok(letter) => letter,
        Err(faults) => return page(&visitor, *form, &typed, &faults),
    };
    if let Err(wait) = admit(&visitor) {
        let mut response = refuse(StatusCode::TOO_MANY_REQUESTS, "form_too_many");
        response
            .headers_mut()
            .insert(header::RETRY_AFTER, (wait.as_secs() + 1).into());
        return response;
    }
    // A task of its own, so that a client who hangs up cannot leave a request filed but unannounced.
    let service = visitor.site.service.clone();
    let filing = actix_rt::spawn(async move {
        let filed = service
            .command(move |store, policy, now| store.receive(&letter, policy, now))
            .await?;
        log::info!(
            "{}: {} request {} waits in `ctl inbox`",
            filed.site,
            filed.kind,
            filed.id
        );
        let mut event = serde_json::json!(filed);
        event["event"] = "owner-request".into();
        service.notify(event);
        anyhow::Ok(filed)
    });
    match filing.await.unwrap_or_else(|panic| Err(panic.into())) {
        Ok(filed) => {
            let key = if filed.stops {
                "form_sent_stopped"
            } else {
                "form_sent"
            };
            let text = visitor
                .language
                .say(key, &[("site", &filed.site), ("id", &filed.id.to_string())]);
            visitor.notice(StatusCode::OK, "form_sent_title", &text)
        }
        Err(error) => visitor.failure(&error),
    }
}

fn admit(Visitor { site, request, .. }: &Visitor) -> Result<(), Duration> {
    let peer = request
        .peer_addr()
        .map_or(Ipv4Addr::UNSPECIFIED.into(), |peer| peer.ip());
    let forwarded_for = request
        .headers()
        .get_all(header::X_FORWARDED_FOR)
        .last()
        .and_then(|list| list.to_str().ok());
    let mut rate = site.rate.lock().unwrap_or_else(PoisonError::into_inner);
    rate.admit(rate::client(peer, forwarded_for), site.service.now())
}
