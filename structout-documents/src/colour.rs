//! Whether text can be told from what lies behind it.

/// Red, green and blue, each from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Colour(pub [f32; 3]);

/// The least difference in one channel at which text can be read.
const MIN_CONTRAST: f32 = 0.08;

/// Text below this size, in points, cannot be read.
pub(crate) const MIN_TEXT_POINTS: f32 = 2.0;

impl Colour {
    pub const WHITE: Self = Self([1.0; 3]);
    pub const BLACK: Self = Self([0.0; 3]);

    pub fn from_bytes(bytes: [u8; 3]) -> Self {
        Self(bytes.map(|byte| f32::from(byte) / 255.0))
    }

    /// The largest difference in one channel.
    pub fn distance(self, other: Self) -> f32 {
        let differences = self
            .0
            .iter()
            .zip(other.0)
            .map(|(own, other)| (own - other).abs());
        differences.fold(0.0, f32::max)
    }

    pub fn shows_on(self, background: Self) -> bool {
        self.distance(background) >= MIN_CONTRAST
    }

    /// Whether it is other than white, if only a little.
    pub fn is_tinted(self) -> bool {
        self.distance(Self::WHITE) > 0.01
    }

    /// This colour painted over `background` with an `opacity` from 0 to 1.
    pub fn over(self, background: Self, opacity: f32) -> Self {
        let mix =
            |channel: usize| self.0[channel] * opacity + background.0[channel] * (1.0 - opacity);
        Self(std::array::from_fn(mix))
    }
}
