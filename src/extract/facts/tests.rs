//! Tests of whole pages and replies.
