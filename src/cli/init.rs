//! `init`.

use super::{Context, Done, Usage};
use crate::policy::{Overrides, PRESETS, Policy};
use std::io::{ErrorKind, Write};
use std::path::Path;

#[derive(clap::Args)]
pub struct Init {
    /// The defaults to start from
    #[arg(long, ignore_case = true, value_parser = PRESETS.map(|(name, _)| name))]
    preset: Option<String>,
    /// The bot's name in robots.txt: letters, - and _ only
    #[arg(long, default_value = "MyBot")]
    name: String,
    /// An e-mail address or a URL at which site owners can reach you
    #[arg(long, value_parser = super::crawl::contact)]
    contact: Option<String>,
}

impl Init {
    pub fn run(self, context: &Context) -> Done {
        let (path, text) = (context.path(), self.text()?);
        let created =
            std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
        created.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => anyhow::anyhow!(
                "{} exists; edit it, or name another file with --config",
                path.display()
            ),
            _ => anyhow::anyhow!("cannot write {}: {error}", path.display()),
        })?;
        let next = if self.contact.is_some() {
            "Add your sites"
        } else {
            "Fill in [identity], add your sites"
        };
        context.answer(
            &serde_json::json!({"written": path}),
            format!(
                "Wrote {}. {next}, and run `houseguest check`.",
                path.display()
            ),
        )?;
        Ok(true)
    }

    /// The commented values are the preset's own, so that taking a # away changes nothing.
    fn text(&self) -> Result<String, Usage> {
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let preset = self.preset.as_ref().map(|preset| preset.to_lowercase());
        let preset_line = preset
            .as_deref()
            .map_or("# preset = \"catalog\"".into(), |preset| {
                format!("preset = {}", quoted(preset))
            });
        let overrides = Overrides {
            contact: self.contact.clone().or(Some("nobody".into())),
            ..Overrides::default()
        };
        let start = format!("{preset_line}\nidentity.name = {}", quoted(&self.name));
        let policy = Policy::parse(&start, Path::new("the policy to be written"), &overrides)
            .map_err(|error| Usage(error.0))?;
        let values = serde_json::json!(policy);
        let mut text = include_str!("init.toml")
            .replace("{preset}", &preset_line)
            .replace(
                "{contact}",
                &self
                    .contact
                    .as_deref()
                    .map_or("# contact = \"bot@example.org\"".into(), |contact| {
                        format!("contact = {}", quoted(contact))
                    }),
            )
            // Shops are best read at night. A window that the preset itself set would surprise those who write no file.
            .replace(
                "{window}",
                if preset.as_deref() == Some("catalog") {
                    ""
                } else {
                    "# "
                },
            );
        for (table, keys) in values.as_object().into_iter().flatten() {
            for (key, value) in keys.as_object().into_iter().flatten() {
                text = text.replace(&format!("{{{table}.{key}}}"), &value.to_string());
            }
        }
        Ok(text)
    }
}
