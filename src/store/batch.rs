//! Many-row inserts that are prepared once. diesel prepares a batch or an upsert anew on each call, which costs
//! more than running it; these come in a few fixed sizes, so its statement cache can hold them.

use super::{Result, Store};
use diesel::backend::Backend;
use diesel::prelude::*;
use diesel::query_builder::{AstPass, QueryFragment, QueryId};
use diesel::serialize::ToSql;
use diesel::sql_types::{BigInt, HasSqlType};

pub trait Row {
    /// Names the statement in diesel's cache.
    type Id: 'static;
    const TABLE: &str;
    const COLUMNS: &[&str];
    const KEY: &str;
    /// The columns that a row with a known key overwrites. With none, that row is skipped.
    const UPDATES: &[&str];
}

pub trait Bind<DB: Backend> {
    fn bind<'a>(&'a self, out: AstPass<'_, 'a, DB>) -> QueryResult<()>;
}

#[cfg(not(feature = "postgres"))]
pub trait BindAny: Bind<diesel::sqlite::Sqlite> {}
#[cfg(feature = "postgres")]
pub trait BindAny: Bind<diesel::sqlite::Sqlite> + Bind<diesel::pg::Pg> {}

/// Declares a struct that is one row of a table. Its fields are checked against the schema.
macro_rules! batch_row {
    ($(#[$meta:meta])* $name:ident $(<$life:lifetime>)? for $table:ident key $key:literal updates [$($update:ident),*] { $($column:ident: $kind:ty,)* }) => {
        $(#[$meta])*
        pub(super) struct $name $(<$life>)? {
            $(pub $column: $kind,)*
        }

        impl $(<$life>)? $crate::store::batch::Row for $name $(<$life>)? {
            type Id = (($($table::$column,)*), ($($table::$update,)*));
            const TABLE: &'static str = stringify!($table);
            const COLUMNS: &'static [&'static str] = &[$(stringify!($column)),*];
            const KEY: &'static str = $key;
            const UPDATES: &'static [&'static str] = &[$(<$table::$update as diesel::Column>::NAME),*];
        }

        impl $(<$life>)? $crate::store::batch::BindAny for $name $(<$life>)? {}
        batch_row!(@bind $name $(<$life>)?, diesel::sqlite::Sqlite, $table, $($column)*);
        #[cfg(feature = "postgres")]
        batch_row!(@bind $name $(<$life>)?, diesel::pg::Pg, $table, $($column)*);
    };
    (@bind $name:ident $(<$life:lifetime>)?, $backend:ty, $table:ident, $first:ident $($column:ident)*) => {
        impl $(<$life>)? $crate::store::batch::Bind<$backend> for $name $(<$life>)? {
            fn bind<'b>(&'b self, mut out: diesel::query_builder::AstPass<'_, 'b, $backend>) -> diesel::QueryResult<()> {
                out.push_bind_param::<diesel::dsl::SqlTypeOf<$table::$first>, _>(&self.$first)?;
                $(
                    out.push_sql(",");
                    out.push_bind_param::<diesel::dsl::SqlTypeOf<$table::$column>, _>(&self.$column)?;
                )*
                Ok(())
            }
        }
    };
}

struct Insert<'a, R, const N: usize>(&'a [R; N]);

impl<R: Row, const N: usize> QueryId for Insert<'_, R, N> {
    type QueryId = [R::Id; N];
}

impl<R, C, const N: usize> RunQueryDsl<C> for Insert<'_, R, N> {}

impl<R: Row + Bind<DB>, DB: Backend, const N: usize> QueryFragment<DB> for Insert<'_, R, N> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, DB>) -> QueryResult<()> {
        let list = |out: &mut AstPass<DB>, words: &[&str]| {
            words.iter().for_each(|word| out.push_sql(word))
        };
        list(&mut out, &["INSERT INTO ", R::TABLE]);
        for (at, column) in R::COLUMNS.iter().enumerate() {
            list(&mut out, &[if at == 0 { " (" } else { "," }, column]);
        }
        for (at, row) in self.0.iter().enumerate() {
            out.push_sql(if at == 0 { ") VALUES (" } else { "),(" });
            row.bind(out.reborrow())?;
        }
        list(
            &mut out,
            &[
                ") ON CONFLICT (",
                R::KEY,
                if R::UPDATES.is_empty() {
                    ") DO NOTHING"
                } else {
                    ") DO UPDATE"
                },
            ],
        );
        for (at, column) in R::UPDATES.iter().enumerate() {
            list(
                &mut out,
                &[
                    if at == 0 { " SET " } else { "," },
                    column,
                    " = excluded.",
                    column,
                ],
            );
        }
        Ok(())
    }
}

/// Runs a frequent UPDATE, written as pieces of SQL with a number after each, and prepares it only once.
macro_rules! update {
    ($store:expr, $($sql:literal, $number:expr),+) => {{
        struct Id;
        run!($store, $crate::store::batch::Update::<Id, _>([$(($sql, i64::from($number))),+], std::marker::PhantomData))
    }};
}

pub struct Update<Id, const N: usize>(
    pub [(&'static str, i64); N],
    pub std::marker::PhantomData<Id>,
);

impl<Id: 'static, const N: usize> QueryId for Update<Id, N> {
    type QueryId = Self;
}

impl<Id, C, const N: usize> RunQueryDsl<C> for Update<Id, N> {}

impl<Id, DB: Backend + HasSqlType<BigInt>, const N: usize> QueryFragment<DB> for Update<Id, N>
where
    i64: ToSql<BigInt, DB>,
{
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, DB>) -> QueryResult<()> {
        self.0.iter().try_for_each(|(sql, number)| {
            out.push_sql(sql);
            out.push_bind_param::<BigInt, _>(number)
        })
    }
}

impl Store {
    /// Gives the number of rows written. Rows that overwrite must have distinct keys.
    pub(super) fn insert_all<R: Row + BindAny>(&mut self, rows: &[R]) -> Result<usize> {
        let mut rest = rows;
        Ok(self.insert_each::<_, 48>(&mut rest)?
            + self.insert_each::<_, 16>(&mut rest)?
            + self.insert_each::<_, 8>(&mut rest)?
            + self.insert_each::<_, 4>(&mut rest)?
            + self.insert_each::<_, 2>(&mut rest)?
            + self.insert_each::<_, 1>(&mut rest)?)
    }

    /// Takes as many whole batches as it can off `rows`.
    fn insert_each<R: Row + BindAny, const N: usize>(&mut self, rows: &mut &[R]) -> Result<usize> {
        let batches;
        (batches, *rows) = rows.as_chunks::<N>();
        batches
            .iter()
            .map(|rows| Ok(run!(self, Insert(rows))?))
            .sum()
    }
}

/// The last item with each key, in the order of the keys.
pub fn latest<T, K: Ord>(
    items: impl DoubleEndedIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut items: Vec<T> = items.rev().collect();
    items.sort_by_key(&key);
    items.dedup_by_key(|item| key(item));
    items
}
