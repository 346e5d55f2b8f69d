//! `audit`.

use super::{Context, Done, Usage};
use crate::audit::{self, AccessLog, Scope};
use crate::conduct::Time;
use crate::export::parse_time;
use crate::policy::SiteName;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Audit {
    /// Only this site; the report then shows nothing of any other
    site: Option<SiteName>,
    /// Only requests from this date (UTC) or time on
    #[arg(long, value_name = "DATE", value_parser = parse_time)]
    from: Option<Time>,
    /// Only requests before this date (UTC) or time
    #[arg(long, value_name = "DATE", value_parser = parse_time)]
    to: Option<Time>,
    /// The site's access log, in the combined format: say which lines were ours. - is standard input
    #[arg(long, value_name = "FILE", requires = "site")]
    log: Option<PathBuf>,
}

impl Audit {
    pub fn run(self, context: &Context) -> Done {
        let Self {
            site,
            from,
            to,
            log,
        } = self;
        if from.zip(to).is_some_and(|(from, to)| from >= to) {
            return Err(Usage(
                "--to must be later than --from; for one day, give the next day as --to".into(),
            )
            .into());
        }
        let (policy, scope) = (context.policy_or_defaults()?, Scope { site, from, to });
        let mut store = context.store(&policy)?;
        let attribution = match (&scope.site, log) {
            // An impostor may visit a site that we have never heard of.
            (Some(site), Some(path)) => {
                let mut names = store.bot_names()?;
                names.extend(context.has_file().then(|| policy.identity.name.clone()));
                let log = read_log(&path, &names)?;
                Some(audit::attribute(
                    &mut store,
                    &scope,
                    site,
                    log,
                    &policy.public.addresses,
                )?)
            }
            (site, _) => {
                site.iter()
                    .try_for_each(|site| crate::report::require_known(&mut store, &policy, site))?;
                None
            }
        };
        let report = audit::Report {
            log: attribution,
            ..audit::run(&mut store, &scope)?
        };
        context.answer(&report, &report)?;
        Ok(report.is_clean())
    }
}

fn read_log(path: &Path, names: &[String]) -> Result<AccessLog, Usage> {
    let log = match path.to_str() {
        Some("-") => AccessLog::read(std::io::stdin().lock(), names),
        _ => std::fs::File::open(path)
            .map_err(Into::into)
            .and_then(|file| AccessLog::read(file, names)),
    };
    log.map_err(|error| Usage(format!("cannot read {}: {error:#}", path.display())))
}
