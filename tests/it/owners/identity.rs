//! Telling the bot from an impostor: its addresses, their names, and its signatures.

use super::*;
use hickory_resolver::proto::rr::{Name, RData, rdata::PTR};
use std::net::IpAddr;
use web_bot_auth::WebBotAuthVerifier;
use web_bot_auth::components::{CoveredComponent, DerivedComponent};
use web_bot_auth::keyring::KeyRing;
use web_bot_auth::message_signatures::{MessageVerifier, SignedMessage};

fn name_address(world: &World, address: &str, name: &str, resolves_to: &str) {
    let reverse = Name::from(address.parse::<IpAddr>().unwrap());
    world.dns().add(
        &reverse.to_ascii(),
        RData::PTR(PTR(format!("{name}.").parse().unwrap())),
    );
    world
        .dns()
        .add(name, resolves_to.parse::<IpAddr>().unwrap().into());
}

#[test]
fn an_address_is_verified_by_range_and_by_dns_both_ways() {
    let world = World::new();
    world.dns();
    world.configure("public = { addresses = ['192.0.2.0/29', '2001:db8::/64'], reverse_dns = '.Bot.example.org.' }");
    name_address(&world, "192.0.2.1", "a.bot.example.org", "192.0.2.1");
    name_address(&world, "2001:db8::1", "bot.example.org", "2001:db8::1");
    name_address(&world, "192.0.2.2", "notbot.example.org", "192.0.2.2");
    name_address(
        &world,
        "192.0.2.3",
        "bot.example.org.evil.example.net",
        "192.0.2.3",
    );
    name_address(&world, "192.0.2.4", "b.bot.example.org", "192.0.2.1");
    name_address(&world, "192.0.2.99", "c.bot.example.org", "192.0.2.99");
    for (address, code, reason) in [
        ("192.0.2.1", 0, "resolves back"),
        ("::ffff:192.0.2.1", 0, "resolves back"),
        ("2001:db8::1", 0, "resolves back"),
        ("192.0.2.2", 1, "is not under"),
        ("192.0.2.3", 1, "is not under"),
        ("192.0.2.4", 1, "does not resolve back"),
        ("192.0.2.5", 1, "no reverse DNS name"),
        ("192.0.2.99", 1, "outside the published ranges"),
    ] {
        let (status, said) = world.run(&["verify", address]);
        assert!(status == code && said.contains(reason), "{address}: {said}");
    }
    let (status, said) = world.run(&["check", "--addresses"]);
    assert!(
        status == 1 && said.contains("192.0.2.4 is not ours") && said.contains("1 of 6"),
        "{said}"
    );
    world.configure("public = { addresses = '192.0.2.1', reverse_dns = 'bot.example.org' }");
    world.ok(&["check", "--addresses"]);
    world.configure("");
    assert_eq!(world.run(&["verify", "192.0.2.1"]).0, 2);
}

#[test]
fn requests_leave_from_the_bound_address() {
    let world = World::new();
    let (site, source) = (world.site(), world.new_address().ip());
    world.configure(&format!(
        "network.bind = '{source}'\npublic.addresses = '192.0.2.1'"
    ));
    assert!(world.crawl(&[&site]) > 1 && site.hits().iter().all(|hit| hit.peer.ip() == source));
    let (status, said) = world.run(&["check", "--addresses"]);
    assert!(
        status == 1 && said.contains(&format!("{source} is not ours")),
        "{said}"
    );
}

struct Message<'a> {
    authority: &'a str,
    headers: &'a HashMap<String, String>,
}

impl SignedMessage for Message<'_> {
    fn lookup_component(&self, component: &CoveredComponent) -> Vec<String> {
        match component {
            CoveredComponent::HTTP(field) => {
                let value = self.headers.get(&field.name).map(String::as_str);
                // The verifier leaves it to us to pick a dictionary's member.
                let is_member = !field.parameters.0.is_empty();
                let value = value.and_then(|value| {
                    if is_member {
                        value.strip_prefix("sig1=")
                    } else {
                        Some(value)
                    }
                });
                value.into_iter().map(String::from).collect()
            }
            CoveredComponent::Derived(DerivedComponent::Authority { .. }) => {
                vec![self.authority.into()]
            }
            CoveredComponent::Derived(_) => Vec::new(),
        }
    }
}

#[test]
fn cloudflares_verifier_accepts_our_requests_by_our_published_key() {
    for form in ["cloudflare", "draft"] {
        let world = World::new();
        let site = world.site();
        world.ok(&["key", "new"]);
        assert_eq!(world.run(&["key", "new"]).0, 1);
        let settings =
            format!("identity = {{ signing_key = 'bot.key', signature_form = '{form}' }}");
        let public = Public::start(&world, &settings, &site);
        let directory = public.get("/.well-known/http-message-signatures-directory");
        assert_eq!(
            directory.headers["content-type"],
            "application/http-message-signatures-directory+json"
        );
        assert_eq!(directory.body, world.ok(&["key", "show"]).trim());
        let mut keys = KeyRing::default();
        keys.import_jwks(serde_json::from_str(&directory.body).unwrap());

        let vouches_for = |authority| {
            let verifier = MessageVerifier::parse(
                &Message {
                    authority,
                    headers: &directory.headers,
                },
                |_| true,
            );
            verifier.unwrap().verify(&keys, None).is_ok()
        };
        assert!(vouches_for("example.org") && !vouches_for("visitor.example"));
        for hit in site.hits() {
            let verify = |authority| {
                WebBotAuthVerifier::parse(&Message {
                    authority,
                    headers: &hit.headers,
                })?
                .verify(&keys, None)
            };
            verify(&hit.headers["host"]).unwrap();
            assert!(verify("other.example").is_err());
        }
    }
}
