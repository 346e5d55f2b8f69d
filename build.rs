use std::{env, fs, io, path::Path};

const LANGUAGES: &str = "src/bot_page/languages";

fn main() -> io::Result<()> {
    // Migrations are embedded by a macro, which does not notice a new one.
    println!("cargo::rerun-if-changed=migrations");
    println!("cargo::rerun-if-changed={LANGUAGES}");
    list_languages()
}

/// Embeds each file of the folder, so that adding a language is adding its file.
fn list_languages() -> io::Result<()> {
    let mut entries = Vec::new();
    for file in fs::read_dir(LANGUAGES)? {
        let path = file?.path().canonicalize()?;
        if let Some(code) = path
            .file_name()
            .and_then(|name| name.to_str()?.strip_suffix(".toml"))
        {
            entries.push(format!("({code:?}, include_str!({path:?}))"));
        }
    }
    entries.sort();
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(
        Path::new(&folder).join("languages.rs"),
        format!("&[{}]", entries.join(", ")),
    )
}
