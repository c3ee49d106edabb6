//! Wraps the futures that a function makes. Their own text is left as it is.

use super::functions::head;
use super::rewriter::Rewriter;
use super::unit::Unit;
use crate::tokens::{last_name, mentions};
use quote::quote;
use syn::spanned::Spanned;
use syn::{Expr, ExprAsync};

/// What executors call the function that starts a task.
const SPAWNING: [&str; 2] = ["spawn", "spawn_local"];

impl Rewriter<'_> {
    pub fn wrap_async_block(&mut self, block: &ExprAsync, unit: &Unit) {
        let site = head(unit, false, mentions(&block.block, "unsafe"));
        let runtime = &self.dialect.runtime;
        // Attributes stay outside.
        let bytes = block.async_token.span.byte_range().start..unit.bytes.end;
        self.splices.wrap(bytes, |block| quote!(#runtime::async_block(#site, #block)));
    }

    pub fn wrap_spawned(&mut self, future: &Expr) {
        let runtime = &self.dialect.runtime;
        self.splices.wrap(future.span().byte_range(), |call| quote!(#runtime::made_here(#call)));
    }
}

/// The `serve(x)` of `spawn(serve(x))`. An async function runs no code until it is polled, so only
/// its caller can tell where its future was made.
pub(super) fn spawned_by(expression: &Expr) -> Option<&Expr> {
    let (name, arguments) = match expression {
        Expr::Call(call) if !mentions_thread(&call.func) => (name(&call.func)?, &call.args),
        Expr::MethodCall(call) => (call.method.to_string(), &call.args),
        _ => return None,
    };
    let future =
        arguments.first().filter(|_| arguments.len() == 1 && SPAWNING.contains(&&*name))?;
    match future {
        // An executor that takes a box takes no wrapper around it.
        Expr::Call(call) if self::name(&call.func).as_deref() == Some("pin") => {
            call.args.first().filter(|inner| matches!(inner, Expr::Call(_) | Expr::MethodCall(_)))
        }
        Expr::Call(_) | Expr::MethodCall(_) => Some(future),
        _ => None,
    }
}

/// The call in `let mut task = spawn(..)`. A mock executor gives the future back in that way, with its
/// own type, which a wrapper would change.
pub(super) fn polled_by_hand(local: &syn::Local) -> Option<&Expr> {
    let call = &*local.init.as_ref()?.expr;
    let is_mutable = matches!(&local.pat, syn::Pat::Ident(name) if name.mutability.is_some());
    (is_mutable && spawned_by(call).is_some()).then_some(call)
}

fn name(function: &Expr) -> Option<String> {
    if let Expr::Path(function) = function { Some(last_name(&function.path)) } else { None }
}

fn mentions_thread(function: &Expr) -> bool {
    matches!(function, Expr::Path(function) if mentions(&function.path, "thread"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use quote::ToTokens;

    #[test]
    fn only_a_call_that_is_handed_to_an_executor_is_spawned() {
        let spawned = |text| {
            let expression = syn::parse_str(text).unwrap();
            spawned_by(&expression).map(|call| call.to_token_stream().to_string().replace(' ', ""))
        };
        assert_eq!(spawned("tokio::spawn(serve(x))").unwrap(), "serve(x)");
        assert_eq!(spawned("set.spawn_local(server.run())").unwrap(), "server.run()");
        assert_eq!(spawned("spawn(Box::pin(serve(x)))").unwrap(), "serve(x)");
        for text in ["thread::spawn(job())", "spawn(async {})", "spawn(|| 1)", "run(serve(x))"] {
            assert_eq!(spawned(text), None, "{text}");
        }
    }

    #[test]
    fn a_task_in_a_mutable_local_is_polled_by_hand() {
        let is_by_hand = |text| match syn::parse_str(text).unwrap() {
            syn::Stmt::Local(local) => polled_by_hand(&local).is_some(),
            _ => unreachable!(),
        };
        let texts = ["let mut t = spawn(f());", "let t = spawn(f());", "let mut t = g(f());"];
        assert_eq!(texts.map(is_by_hand), [true, false, false]);
    }
}
