//! `page`.

use super::{Context, Done};
use crate::bot_page::{self, Language};

#[derive(clap::Args)]
pub struct Page {
    /// The language, such as en, fr or it
    #[arg(long, value_name = "CODE", default_value = "en", value_parser = language)]
    lang: &'static Language,
    /// How to write it; html is one file that loads nothing else
    #[arg(long, value_enum, default_value = "markdown", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "md")]
    Markdown,
    Html,
    Text,
}

fn language(code: &str) -> Result<&'static Language, String> {
    Language::find(code).ok_or_else(|| {
        let codes: Vec<_> = Language::all()
            .iter()
            .map(|language| language.code)
            .collect();
        format!("choose from {}", codes.join(", "))
    })
}

impl Page {
    pub fn run(self, context: &Context) -> Done {
        let write = match self.format {
            Format::Markdown => bot_page::markdown,
            Format::Html => bot_page::html,
            Format::Text => bot_page::text,
        };
        let page = write(&context.policy()?, self.lang);
        context.answer(
            &serde_json::json!({"language": self.lang.code, "page": page}),
            &page,
        )?;
        Ok(true)
    }
}
