//! Which rules apply. All do, except in a measurement of what one decides.

/// A rule, named as its file is. The first three are asked during the descent, and the others run
/// after it, in this order.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Rule {
    ChancePair,
    OwnFormatting,
    HiddenEffect,
    UnpairedCalls,
    Race,
    UnrecordedWay,
    EditedFrames,
    NewFunction,
}

impl Rule {
    /// Every rule.
    pub const ALL: [Rule; 8] = [
        Rule::ChancePair,
        Rule::OwnFormatting,
        Rule::HiddenEffect,
        Rule::UnpairedCalls,
        Rule::Race,
        Rule::UnrecordedWay,
        Rule::EditedFrames,
        Rule::NewFunction,
    ];
}

/// A set of rules. The default has all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    off: u32,
}

impl Rules {
    /// These, less one.
    pub fn without(self, rule: Rule) -> Rules {
        Rules { off: self.off | 1 << rule as u32 }
    }

    pub(super) fn has(self, rule: Rule) -> bool {
        self.off & 1 << rule as u32 == 0
    }
}
