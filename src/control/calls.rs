//! A caller's requests over the socket.

use super::Reply;
use crate::actors::call::Decline;
use crate::callers::{Reception, Request, SearchLine};
use futures_util::StreamExt;
use serde::Serialize;
use std::fmt::Display;
use tokio::sync::mpsc::Sender;

/// Gives the last reply, having sent any that come before it. The work ends as soon as the caller has left.
pub async fn answer(reception: &Reception, request: &Request, replies: &Sender<Reply>) -> Reply {
    let work = async {
        match request {
            Request::Fetch(fetch) => reception.fetch(fetch).await.map(|page| reply(true, &page)),
            Request::Photo(photo) => reception
                .photo(photo)
                .await
                .map(|photo| reply(true, &photo)),
            Request::Search(search) => {
                let mut lines = reception.search(search.clone())?;
                while let Some(line) = lines.next().await {
                    if let SearchLine::End { results, .. } = line {
                        return Ok(reply(results > 0, &line));
                    }
                    let is_ok = !matches!(line, SearchLine::Declined { .. });
                    let reply = reply(is_ok, &line);
                    let _ = replies
                        .send(Reply {
                            more: true,
                            ..reply
                        })
                        .await;
                }
                unreachable!("a search has a last line")
            }
        }
    };
    tokio::select! {
        biased;
        () = replies.closed() => Reply::default(),
        done = work => done.unwrap_or_else(|decline: Decline| reply(false, &decline)),
    }
}

fn reply(ok: bool, result: &(impl Display + Serialize)) -> Reply {
    let mut reply = Reply::done(result.to_string(), result);
    if !ok && reply.result["code"].is_null() {
        // Every failure has these, and the end of a search in which each site declined has none of its own.
        reply.result["code"] = "declined".into();
        reply.result["error"] = reply.message.as_str().into();
    }
    Reply { ok, ..reply }
}
