//! An iCalendar file, with its zones and recurrence rules.
#![no_main]

use houseguest::extract::Format;
use houseguest::extract::dates::moment::Moment;
use houseguest::extract::fact::Fact;
use houseguest_fuzz::LAST_DAY;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let reading = houseguest_fuzz::read(body, Some("text/calendar"), &Default::default());
    for fact in &reading.facts {
        if let (Fact::Event(event), Format::Calendar) = (fact, reading.format) {
            let start = event.starts_at.as_deref().and_then(Moment::read).unwrap();
            assert!(start.local().date() <= LAST_DAY, "{event:?}");
        }
    }
});
