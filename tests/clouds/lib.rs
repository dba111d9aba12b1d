#![doc = include_str!("../../docs/clouds.md")]
