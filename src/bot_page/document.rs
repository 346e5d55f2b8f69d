//! Markdown built from a language's phrases, and its other forms.

use super::Language;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

pub type Values<'a> = &'a [(&'a str, &'a str)];

pub struct Document<'a> {
    language: &'a Language,
    markdown: String,
    in_list: bool,
}

impl<'a> Document<'a> {
    pub fn new(title: &str, language: &'a Language) -> Self {
        Self {
            language,
            markdown: format!("# {}\n", escape(title)),
            in_list: false,
        }
    }

    pub fn block(&mut self, markdown: &str) {
        self.markdown.extend(["\n", markdown, "\n"]);
        self.in_list = false;
    }

    pub fn heading(&mut self, key: &str) {
        self.block(&format!("## {}", self.language.phrase(key)));
    }

    pub fn paragraph(&mut self, key: &str, values: Values) {
        self.block(&self.language.say(key, values));
    }

    pub fn item(&mut self, key: &str, values: Values) {
        let start = if self.in_list { "- " } else { "\n- " };
        self.markdown
            .extend([start, &self.language.say(key, values), "\n"]);
        self.in_list = true;
    }

    /// Text to be copied exactly. Its fence is longer than any run of backticks in it.
    pub fn code(&mut self, text: &str) {
        let fence = "`".repeat(3 + text.matches('`').count());
        self.block(&format!("{fence}\n{text}\n{fence}"));
    }

    pub fn finish(self) -> String {
        self.markdown
    }
}

/// An operator's words, on one line, with nothing in them that Markdown would act on.
pub fn escape(text: &str) -> String {
    let words: Vec<_> = text
        .split(|c: char| c.is_ascii_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect();
    let (mut escaped, mut only_digits) = (String::new(), true);
    for letter in words.join(" ").chars() {
        // At the start of a line, these would begin a list.
        if "\\`*_[]<>&#~|".contains(letter) || (only_digits && "-+.)".contains(letter)) {
            escaped.push('\\');
        }
        escaped.push(letter);
        only_digits &= letter.is_ascii_digit();
    }
    escaped
}

pub fn to_html(markdown: &str) -> String {
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, Parser::new(markdown));
    html
}

pub fn to_text(markdown: &str) -> String {
    let (mut text, mut in_code, mut link) = (String::new(), false, None);
    for event in Parser::new(markdown) {
        match event {
            Event::Text(lines) if in_code => {
                text.extend(lines.lines().flat_map(|line| ["    ", line, "\n"]))
            }
            Event::Text(words) | Event::Code(words) => text += &words,
            Event::Start(Tag::Item) => text += "- ",
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::Start(Tag::Link { dest_url, .. }) => link = Some(dest_url),
            Event::End(TagEnd::Link) => {
                let url = link
                    .take()
                    .filter(|url| !text.ends_with(url.trim_start_matches("mailto:")));
                text.extend(url.iter().flat_map(|url| [" (", url, ")"]));
            }
            Event::End(TagEnd::Heading(level)) => {
                let width = text.lines().next_back().unwrap_or_default().chars().count();
                let rule = if level == HeadingLevel::H1 { "=" } else { "-" };
                text.extend(["\n", &rule.repeat(width), "\n"]);
            }
            Event::End(TagEnd::Paragraph) => text += "\n\n",
            Event::End(TagEnd::Item | TagEnd::List(_) | TagEnd::CodeBlock) => {
                in_code = false;
                text += "\n";
            }
            _ => {}
        }
    }
    format!("{}\n", text.trim_end())
}
