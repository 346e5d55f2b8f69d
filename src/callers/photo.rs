//! A listing's photos. Only one that the listing shows is asked for: image hosts refuse made-up addresses, and
//! a refusal may close the host for everyone.

use super::answers::Photo;
use super::reception::{Errand, Reception};
use super::requests::{self, FetchPhoto};
use crate::actors::call::{Decline, FetchedPage};
use crate::actors::clock;
use crate::conduct::normal_form::normalise;
use crate::conduct::page::{Bar, Purpose};
use crate::conduct::scope;
use crate::policy::{Site, SiteName};
use url::Url;

impl Reception {
    pub async fn photo(&self, request: &FetchPhoto) -> Result<Photo, Decline> {
        let deadline = requests::deadline(request.deadline, clock::now())?;
        let url = requests::web_url(&request.url)?;
        let listing = self.pasted(&request.listing)?;
        let listing = self.read(listing, Errand::Listing, deadline).await?;
        if !shows(&listing.page, &url) {
            return Err(Decline::lasting(
                "not-shown",
                "the listing does not show that photo",
            ));
        }
        let owner = SiteName::of(&listing.url);
        let photo = self.read(url, Errand::Photo(&owner), deadline).await?;
        let kind = photo.page.content_type.as_deref().unwrap_or_default();
        if !kind.to_ascii_lowercase().starts_with("image/") {
            return Err(Decline::lasting(
                "not-an-image",
                "what the site sent is not an image",
            ));
        }
        Ok(Photo {
            url: photo.url,
            content_type: kind.into(),
            bytes: photo.page.body.clone(),
        })
    }
}

/// As an image, or whole and in quotes, as a gallery's script or JSON-LD names it.
fn shows(page: &FetchedPage, photo: &Url) -> bool {
    let quoted = format!("\"{photo}\"");
    let spellings = [
        quoted.replace('/', "\\/"),
        quoted.replace('&', "&amp;"),
        quoted,
    ];
    let is_in_body = |text: &String| memchr::memmem::find(&page.body, text.as_bytes()).is_some();
    let mut images = page.images.iter().cloned();
    // A link to another page is in quotes too, and must not get round `include` this way.
    let is_page = scope::check(&Site::default(), photo, Purpose::Page, false) != Err(Bar::FileType)
        && page
            .links
            .iter()
            .any(|link| normalise(link.clone()) == *photo);
    images.any(|image| normalise(image) == *photo) || (!is_page && spellings.iter().any(is_in_body))
}
