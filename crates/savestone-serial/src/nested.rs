//! Types that have a version of their own, wherever they are stored.

/// The stored name and the version of a type whose serde name is like `item@v2`.
///
/// From version 2 on, each value of it is stored inside a variant of that name, its *mark*. A value
/// without one is of version 1, as are those from before the type had a version.
///
/// ```
/// use savestone_serial::Nested;
///
/// let nested = Nested::parse("item@v2").unwrap();
/// assert_eq!((nested.name, nested.version), ("item", 2));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Nested<'a> {
    /// The name that its steps and redirects are given under.
    pub name: &'a str,
    /// From 1.
    pub version: u32,
}

impl<'a> Nested<'a> {
    /// `None` for the name of any other type.
    // A derived name is a constant, so for nearly every type this compiles to nothing.
    #[inline(always)]
    #[must_use]
    pub const fn parse(serde_name: &'a str) -> Option<Self> {
        let (mut rest, mut version, mut place) = (serde_name.as_bytes(), 0, 1);
        while let [before @ .., digit @ b'0'..=b'9'] = rest
            && place < 1_000_000_000
        {
            version += (*digit - b'0') as u32 * place;
            (rest, place) = (before, place * 10);
        }
        match rest {
            [_, .., b'@', b'v'] if version > 0 => {
                let (name, _) = serde_name.split_at(rest.len() - 2);
                Some(Self { name, version })
            }
            _ => None,
        }
    }

    /// Whether values of the type with this serde name are stored inside a mark.
    #[inline(always)]
    #[must_use]
    pub const fn is_marked(serde_name: &str) -> bool {
        matches!(Nested::parse(serde_name), Some(Nested { version: 2.., .. }))
    }
}
