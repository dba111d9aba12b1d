#![doc = include_str!("../../docs/mcp.md")]
