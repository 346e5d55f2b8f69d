//! The subset of CSS selectors that rules may use. `docs/facts.md` lists it.

use std::str::FromStr;

const MAX_LENGTH: usize = 1_000;

/// Alternatives, as separated by commas.
#[derive(Clone, Debug, PartialEq)]
pub struct Selector(pub Vec<Vec<Step>>);

/// What one element must be, and how it stands to the element of the step before.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub relation: Relation,
    pub tests: Vec<Test>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    Descendant,
    Child,
    NextSibling,
    LaterSibling,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Name(String),
    Attribute(String, Comparison, String),
    NthChild(usize),
    NthOfType(usize),
    LastChild,
    Contains(String),
    Not(Vec<Test>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Comparison {
    Equals,
    HasWord,
    StartsWith,
    EndsWith,
    Contains,
}

impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("it is longer than {MAX_LENGTH} bytes"));
        }
        let mut parser = Parser { rest: text };
        let mut alternatives = vec![parser.steps()?];
        while parser.eat(",") {
            alternatives.push(parser.steps()?);
        }
        Ok(Selector(alternatives))
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn steps(&mut self) -> Result<Vec<Step>, String> {
        let mut steps = Vec::new();
        let mut relation = Relation::Descendant;
        loop {
            self.skip_spaces();
            let tests = self.tests(false)?;
            steps.push(Step { relation, tests });
            let spaced = self.skip_spaces();
            relation = match () {
                _ if self.rest.is_empty() || self.rest.starts_with(',') => return Ok(steps),
                _ if self.eat(">") => Relation::Child,
                _ if self.eat("+") => Relation::NextSibling,
                _ if self.eat("~") => Relation::LaterSibling,
                _ if spaced => Relation::Descendant,
                _ => return Err(self.expected("a space, `>`, `+`, `~` or `,`")),
            };
        }
    }

    fn tests(&mut self, negated: bool) -> Result<Vec<Test>, String> {
        let mut tests = Vec::new();
        let any = self.eat("*");
        if !any && self.rest.starts_with(char::is_alphabetic) {
            tests.push(Test::Name(self.name()?));
        }
        loop {
            tests.push(match () {
                _ if self.eat("#") => {
                    Test::Attribute("id".into(), Comparison::Equals, self.name()?)
                }
                _ if self.eat(".") => {
                    Test::Attribute("class".into(), Comparison::HasWord, self.name()?)
                }
                _ if self.eat("[") => self.attribute()?,
                _ if self.eat("::") => {
                    return Err(
                        "`::` is not supported; the text is taken unless the selector \
                                ends in `@attribute`"
                            .into(),
                    );
                }
                _ if self.eat(":") => self.pseudo_class(negated)?,
                _ if any || !tests.is_empty() => return Ok(tests),
                _ => return Err(self.expected("a tag, `.class`, `#id` or `[attribute]`")),
            });
        }
    }

    fn attribute(&mut self) -> Result<Test, String> {
        self.skip_spaces();
        let name = self.name()?.to_ascii_lowercase();
        self.skip_spaces();
        let comparison = [
            ("=", Comparison::Equals),
            ("~=", Comparison::HasWord),
            ("^=", Comparison::StartsWith),
            ("$=", Comparison::EndsWith),
            ("*=", Comparison::Contains),
        ]
        .into_iter()
        .find(|(sign, _)| self.eat(sign));
        let test = match comparison {
            Some((_, comparison)) => Test::Attribute(name, comparison, self.value()?),
            None => Test::Attribute(name, Comparison::Contains, String::new()),
        };
        self.require("]").map(|()| test)
    }

    fn pseudo_class(&mut self, negated: bool) -> Result<Test, String> {
        let name = self.name()?.to_ascii_lowercase();
        let test = match name.as_str() {
            "first-child" => return Ok(Test::NthChild(1)),
            "first-of-type" => return Ok(Test::NthOfType(1)),
            "last-child" => return Ok(Test::LastChild),
            "nth-child" if self.eat("(") => Test::NthChild(self.position()?),
            "nth-of-type" if self.eat("(") => Test::NthOfType(self.position()?),
            "contains" if self.eat("(") => Test::Contains(self.value()?),
            "not" if negated => return Err("`:not` cannot be nested".into()),
            "not" if self.eat("(") => {
                self.skip_spaces();
                Test::Not(self.tests(true)?)
            }
            _ => {
                return Err(format!(
                    "`:{name}` is not supported; there are :first-child, :last-child, \
                     :first-of-type, :nth-child(N), :nth-of-type(N), :not(…) and :contains(\"…\")"
                ));
            }
        };
        self.require(")").map(|()| test)
    }

    fn position(&mut self) -> Result<usize, String> {
        let position = self.value()?.parse().ok().filter(|position| *position > 0);
        position.ok_or_else(|| "a position is a whole number from 1".into())
    }

    fn value(&mut self) -> Result<String, String> {
        self.skip_spaces();
        let Some(quote) = ["\"", "'"].into_iter().find(|quote| self.eat(quote)) else {
            return self.name();
        };
        let (value, rest) = self.rest.split_once(quote).ok_or("a quote is not closed")?;
        self.rest = rest;
        Ok(value.to_owned())
    }

    /// A backslash takes the next character as it is, for classes such as `md\:flex`.
    fn name(&mut self) -> Result<String, String> {
        let mut name = String::new();
        let mut chars = self.rest.chars();
        while let Some(next) = match chars.next() {
            Some('\\') => chars.next(),
            other => other.filter(|c| c.is_alphanumeric() || matches!(c, '-' | '_')),
        } {
            name.push(next);
            self.rest = chars.as_str();
        }
        if name.is_empty() {
            return Err(self.expected("a name"));
        }
        Ok(name)
    }

    fn skip_spaces(&mut self) -> bool {
        let before = self.rest.len();
        self.rest = self.rest.trim_start();
        self.rest.len() < before
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest
            .strip_prefix(text)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn require(&mut self, text: &str) -> Result<(), String> {
        self.skip_spaces();
        if self.eat(text) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{text}`")))
        }
    }

    fn expected(&self, what: &str) -> String {
        match self.rest {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} at `{rest}`"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_say_what_was_expected_and_where() {
        for (text, cause) in [
            (
                "div >",
                "expected a tag, `.class`, `#id` or `[attribute]` at the end",
            ),
            ("a,,b", "at `,b`"),
            ("a..b", "expected a name at `.b`"),
            ("a[href", "expected `]`"),
            ("a[href|=en]", "expected `]` at `|=en]`"),
            ("a[href='x]", "not closed"),
            ("li:nth-child(odd)", "whole number"),
            ("li:nth-child(0)", "whole number"),
            ("a::attr(href)", "`@attribute`"),
            ("a:not(:not(b))", "nested"),
            ("a)", "at `)`"),
            (&"a ".repeat(501), "longer than"),
        ] {
            let error = text.parse::<Selector>().unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn spaces_around_signs_do_not_matter() {
        let tight: Selector = "ul>li[a=b]+p,i:not(.x)".parse().unwrap();
        assert_eq!(Ok(tight), " ul > li[ a = 'b' ] + p , i:not( .x ) ".parse());
    }
}
