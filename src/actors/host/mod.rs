//! The HostActor: one for each site with work.

/// Lets its holder send a request. Only this module can make one.
pub struct Pass(());

impl crate::fetch::Sender for crate::fetch::Warrant {
    type Proof = Pass;
}
