//! The words of dates in English, French and Italian, in lower case and without accents.

use super::tokens::{Clock, Token};
use chrono::{FixedOffset, Weekday};

const MONTHS: [&str; 12] = [
    "january jan janvier janv gennaio gen genn",
    "february feb fevrier fev fevr febbraio febb",
    "march mar mars marzo",
    "april apr avril avr aprile",
    "may mai maggio mag",
    "june jun juin giugno giu",
    "july jul juillet juil juill luglio lug",
    "august aug aout aou agosto ago",
    "september sep sept septembre settembre set sett",
    "october oct octobre ottobre ott",
    "november nov novembre",
    "december dec decembre dicembre dic",
];

/// `mar` is listed as a month; the grammar reads it as Tuesday when another month follows.
const WEEKDAYS: [&str; 7] = [
    "monday mon lundi lun lunedi",
    "tuesday tue tues mardi martedi",
    "wednesday wed weds mercredi mer mercoledi",
    "thursday thu thur thurs jeudi jeu giovedi gio",
    "friday fri vendredi ven venerdi",
    "saturday sat samedi sam sabato sab",
    "sunday sun dimanche dim domenica dom",
];

pub fn meaning(word: &str) -> Token {
    let find = |names: &[&str]| names.iter().position(|n| n.split(' ').any(|n| n == word));
    if let Some(month) = find(&MONTHS) {
        return Token::Month(month as u32 + 1);
    }
    if let Some(day) = find(&WEEKDAYS).and_then(|day| Weekday::try_from(day as u8).ok()) {
        return Token::Weekday(day);
    }
    match word {
        "to" | "through" | "thru" | "au" | "al" | "all" | "a" => Token::To,
        "until" | "till" | "til" | "jusqu" | "fino" | "sino" => Token::Until,
        "and" | "et" | "e" => Token::And,
        "ore" | "h" | "dalle" => Token::Hour,
        "alle" => Token::ToHour,
        "noon" | "midday" | "midi" | "mezzogiorno" => Token::Time(Clock::at(12)),
        "midnight" | "minuit" | "mezzanotte" => Token::Time(Clock::at(24)),
        "today" | "tonight" | "aujourd" | "oggi" | "stasera" => Token::InDays(0),
        "tomorrow" | "demain" | "domani" => Token::InDays(1),
        "of" | "the" | "on" | "at" | "from" | "le" | "de" | "du" | "il" | "l" | "di" | "dal"
        | "dall" | "t" => Token::Filler,
        _ => Token::Other,
    }
}

/// Zone abbreviations count in capitals only: `est` is a French word.
pub fn zone(abbreviation: &str) -> Option<FixedOffset> {
    let hours = match abbreviation {
        "Z" | "z" | "UTC" | "GMT" => 0,
        "CET" | "BST" => 1,
        "CEST" => 2,
        "EDT" => -4,
        "EST" | "CDT" => -5,
        "CST" | "MDT" => -6,
        "MST" | "PDT" => -7,
        "PST" => -8,
        _ => return None,
    };
    FixedOffset::east_opt(hours * 3600)
}

pub fn without_accent(letter: char) -> char {
    match letter {
        'à' | 'â' | 'À' | 'Â' => 'a',
        'é' | 'è' | 'ê' | 'É' | 'È' | 'Ê' => 'e',
        'ì' | 'í' | 'Ì' | 'Í' => 'i',
        'û' | 'ù' | 'Û' | 'Ù' => 'u',
        '\u{2010}'..='\u{2015}' | '\u{2212}' | '→' | '>' => '-',
        'º' => '°',
        _ if letter.is_whitespace() => ' ',
        _ => letter,
    }
}
