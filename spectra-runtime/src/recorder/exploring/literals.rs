//! A test's literals, as the current input has them.

use super::runs::with_run;
use crate::recorder::batch::Literal;

/// The type of a literal.
pub trait Vary: Sized {
    /// The value that is nearest to `literal`, and that value as a literal.
    fn nearest(literal: &Literal) -> Option<(Self, Literal)>;
}

macro_rules! kinds {
    ($($($kind:ty),*: $from:pat => $nearest:expr;)*) => {$($(
        impl Vary for $kind {
            #[allow(clippy::useless_conversion, clippy::unnecessary_fallible_conversions)]
            fn nearest(literal: &Literal) -> Option<(Self, Literal)> {
                let $from = literal else { return None };
                $nearest
            }
        }
    )*)*};
}

kinds! {
    u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize: Literal::Number(number) => {
        let value = Self::try_from(*number).ok().unwrap_or(if *number < 0 { Self::MIN } else { Self::MAX });
        Some((value, Literal::Number(i128::try_from(value).ok()?)))
    };
    f32, f64: Literal::Float(number) => {
        let value = (*number as Self).clamp(Self::MIN, Self::MAX);
        Some((value, Literal::Float(value.to_string().parse().ok()?)))
    };
    bool: Literal::Number(number) => Some((*number != 0, Literal::Number((*number != 0).into())));
    char: Literal::Number(number) => Some((char::from_u32(u32::try_from(*number).ok()?)?, Literal::Number(*number)));
    &'static str: Literal::Bytes(bytes) => Some((String::from_utf8(bytes.clone()).ok()?.leak(), Literal::Bytes(bytes.clone())));
    &'static [u8]: Literal::Bytes(bytes) => Some((bytes.clone().leak(), Literal::Bytes(bytes.clone())));
}

fn read<T>(number: u32, nearest: impl FnOnce(&Literal) -> Option<(T, Literal)>) -> Option<T> {
    with_run(|run| {
        // A loop may read it a million times.
        if !run.report.read.contains(&number) {
            run.report.read.push(number);
        }
        let (value, taken) = nearest(run.input.get(&number)?)?;
        run.report.taken.extend(run.is_verbose.then_some((number, taken)));
        Some(value)
    })?
}

/// The value of the literal with this number.
pub fn vary<T: Vary>(number: u32, own: T) -> T {
    read(number, T::nearest).unwrap_or(own)
}

/// The same for a list of literals, whose length varies too.
pub fn vary_list<T: Vary, const N: usize>(number: u32, own: [T; N]) -> Vec<T> {
    let nearest = |literal: &Literal| {
        let Literal::List(items) = literal else { return None };
        let (values, taken) = items.iter().filter_map(T::nearest).unzip();
        Some((values, Literal::List(taken)))
    };
    read(number, nearest).unwrap_or_else(|| own.into())
}

/// Which of several ways the test is to take.
pub fn choose(number: u32, usual: u32) -> u32 {
    vary(number, usual)
}
