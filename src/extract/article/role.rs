//! What an element says of itself, by its name, role and classes.

use crate::extract::html::name::*;
use crate::extract::html::tokenizer::Tag;

/// Ordered by weight: of an element's several hints, the last here counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    #[default]
    Plain,
    /// Holds the page's own content, with its headline and byline.
    Main,
    /// Menus, captions, advertisements and the like.
    Furniture,
    /// Holds the text of an article.
    Body,
    /// Readers' comments, and what is hidden. Either can be longer than the article.
    Foreign,
}

impl Role {
    pub fn is_boilerplate(self) -> bool {
        matches!(self, Self::Furniture | Self::Foreign)
    }

    pub fn of(tag: &Tag) -> Self {
        let by_name = match tag.name {
            NAV | ASIDE | FOOTER | HEADER | FIGCAPTION | BUTTON | LABEL | DIALOG | MENU => {
                Self::Furniture
            }
            MAIN | ARTICLE => Self::Main,
            HTML | BODY => return Self::Plain,
            _ => Self::Plain,
        };
        let [class, id, role, itemprop, hidden, style] =
            tag.values(["class", "id", "role", "itemprop", "hidden", "style"]);
        let by_id = id
            .filter(|id| matches!(tag.name, DIV | UL | OL) && !is_anchor(id, class))
            .map(of_class);
        let is_hidden = hidden.is_some() || style.is_some_and(hides);
        let hints = [
            class.map(of_classes),
            by_id,
            role.map(of_aria_role),
            itemprop.map(of_property),
            is_hidden.then_some(Self::Foreign),
        ];
        hints.into_iter().flatten().fold(by_name, Self::max)
    }
}

fn of_aria_role(role: &str) -> Role {
    match role {
        "main" | "article" => Role::Main,
        "navigation" | "banner" | "contentinfo" | "complementary" | "search" | "dialog"
        | "alertdialog" | "menu" => Role::Furniture,
        _ => Role::Plain,
    }
}

fn of_property(itemprop: &str) -> Role {
    match itemprop {
        "articleBody" => Role::Body,
        "comment" => Role::Foreign,
        "author" | "datePublished" | "dateModified" | "caption" => Role::Furniture,
        _ => Role::Plain,
    }
}

/// Manuals make the id of a section from its heading, whatever that is about.
fn is_anchor(id: &str, class: Option<&str>) -> bool {
    !id.bytes().any(|byte| byte.is_ascii_lowercase())
        || class.is_some_and(|class| class.starts_with("sect"))
}

fn hides(style: &str) -> bool {
    style
        .split(';')
        .filter_map(|rule| rule.split_once(':'))
        .any(|(property, value)| {
            property.trim_ascii() == "display" && value.trim_ascii().starts_with("none")
        })
}

fn of_classes(classes: &str) -> Role {
    classes
        .split_ascii_whitespace()
        .map(of_class)
        .max()
        .unwrap_or_default()
}

fn of_class(class: &str) -> Role {
    if matches!(
        class,
        "hidden" | "hide" | "sr-only" | "visually-hidden" | "visuallyhidden" | "screen-reader-text"
    ) {
        return Role::Foreign;
    }
    let (mut role, mut after_story) = (Role::Plain, false);
    for (index, word) in words(class).enumerate() {
        match hint(word) {
            // `tag-social` and `has-sidebar` do not say what the element is.
            Hint::Qualifier if index == 0 => return Role::Plain,
            Hint::Story => after_story = true,
            Hint::Text if after_story && role == Role::Plain => role = Role::Body,
            Hint::Furniture if role != Role::Foreign => role = Role::Furniture,
            Hint::Comments => role = Role::Foreign,
            _ => {}
        }
    }
    role
}

/// The words of `post-body`, `post_body` or `postBody`.
fn words(class: &str) -> impl Iterator<Item = &[u8]> {
    let runs = class.as_bytes().chunk_by(|a, b| {
        a.is_ascii_alphabetic()
            && (b.is_ascii_lowercase() || a.is_ascii_uppercase() && b.is_ascii_uppercase())
    });
    runs.filter(|run| run.len() > 1)
}

enum Hint {
    None,
    Qualifier,
    Story,
    Text,
    Furniture,
    Comments,
}

#[rustfmt::skip]
fn hint(word: &[u8]) -> Hint {
    let mut buffer = [0; 16];
    let Some(lower) = buffer.get_mut(..word.len()) else { return Hint::None };
    lower.copy_from_slice(word);
    lower.make_ascii_lowercase();
    match &*lower {
        b"tag" | b"category" | b"has" | b"with" | b"no" | b"is" | b"format" => Hint::Qualifier,
        b"article" | b"entry" | b"post" | b"story" => Hint::Story,
        b"body" | b"content" | b"text" => Hint::Text,
        b"comment" | b"comments" | b"commentlist" | b"disqus" | b"respond" => Hint::Comments,
        // Navigation.
        b"nav" | b"navbar" | b"navigation" | b"navheader" | b"navfooter" | b"menu" | b"breadcrumb"
        | b"breadcrumbs" | b"pagination" | b"pager" | b"sidebar" | b"rail" | b"footer" | b"masthead"
        | b"toolbar" | b"skip" | b"headerlink" | b"editsection"
        // Other pages.
        | b"related" | b"relatedposts" | b"recommended" | b"recommendations" | b"popular" | b"trending"
        | b"teaser" | b"recirc" | b"outbrain" | b"taboola" | b"tags"
        // Selling and asking.
        | b"ad" | b"ads" | b"advert" | b"advertisement" | b"advertising" | b"sponsor" | b"sponsored"
        | b"promo" | b"banner" | b"cta" | b"newsletter" | b"subscribe" | b"subscription" | b"signup"
        | b"login" | b"share" | b"sharing" | b"sharedaddy" | b"social" | b"follow" | b"cookie"
        | b"cookies" | b"consent" | b"modal" | b"popup" | b"btn" | b"button"
        // About the article.
        | b"byline" | b"author" | b"bio" | b"meta" | b"date" | b"timestamp" | b"caption" | b"credit"
        | b"credits" | b"copyright" | b"disclaimer" | b"gallery" | b"slideshow" | b"carousel"
        | b"nocontent" => Hint::Furniture,
        _ => Hint::None,
    }
}
