//! The `?` operator on stable Rust, so that its early return can be seen.

use std::ops::ControlFlow;
use std::task::Poll;

pub enum Step<T, R> {
    Go(T),
    Stop(R),
}

#[diagnostic::on_unimplemented(message = "the `?` operator cannot be applied to type `{Self}`")]
pub trait Branch {
    type Output;
    type Residual;
    fn branch(self) -> Step<Self::Output, Self::Residual>;
}

#[diagnostic::on_unimplemented(message = "this `?` cannot return from a function of type `{Self}`")]
pub trait FromResidual<R> {
    fn from_residual(residual: R) -> Self;
}

pub struct Failed<E>(E);
pub struct Missing;
pub struct Broke<B>(B);

impl<T, E> Branch for Result<T, E> {
    type Output = T;
    type Residual = Failed<E>;

    #[inline]
    fn branch(self) -> Step<T, Failed<E>> {
        match self {
            Ok(output) => Step::Go(output),
            Err(error) => Step::Stop(Failed(error)),
        }
    }
}

impl<T> Branch for Option<T> {
    type Output = T;
    type Residual = Missing;

    #[inline]
    fn branch(self) -> Step<T, Missing> {
        match self {
            Some(output) => Step::Go(output),
            None => Step::Stop(Missing),
        }
    }
}

impl<B, C> Branch for ControlFlow<B, C> {
    type Output = C;
    type Residual = Broke<B>;

    #[inline]
    fn branch(self) -> Step<C, Broke<B>> {
        match self {
            ControlFlow::Continue(output) => Step::Go(output),
            ControlFlow::Break(value) => Step::Stop(Broke(value)),
        }
    }
}

impl<T, E> Branch for Poll<Result<T, E>> {
    type Output = Poll<T>;
    type Residual = Failed<E>;

    #[inline]
    fn branch(self) -> Step<Poll<T>, Failed<E>> {
        match self {
            Poll::Ready(Ok(output)) => Step::Go(Poll::Ready(output)),
            Poll::Ready(Err(error)) => Step::Stop(Failed(error)),
            Poll::Pending => Step::Go(Poll::Pending),
        }
    }
}

impl<T, E> Branch for Poll<Option<Result<T, E>>> {
    type Output = Poll<Option<T>>;
    type Residual = Failed<E>;

    #[inline]
    fn branch(self) -> Step<Poll<Option<T>>, Failed<E>> {
        match self.map(Option::transpose) {
            Poll::Ready(Ok(output)) => Step::Go(Poll::Ready(output)),
            Poll::Ready(Err(error)) => Step::Stop(Failed(error)),
            Poll::Pending => Step::Go(Poll::Pending),
        }
    }
}

impl<T, E, F: From<E>> FromResidual<Failed<E>> for Result<T, F> {
    #[inline]
    #[track_caller]
    fn from_residual(Failed(error): Failed<E>) -> Self {
        Err(F::from(error))
    }
}

impl<T> FromResidual<Missing> for Option<T> {
    #[inline]
    fn from_residual(_: Missing) -> Self {
        None
    }
}

impl<B, C> FromResidual<Broke<B>> for ControlFlow<B, C> {
    #[inline]
    fn from_residual(Broke(value): Broke<B>) -> Self {
        ControlFlow::Break(value)
    }
}

impl<T, E, F: From<E>> FromResidual<Failed<E>> for Poll<Result<T, F>> {
    #[inline]
    fn from_residual(Failed(error): Failed<E>) -> Self {
        Poll::Ready(Err(F::from(error)))
    }
}

impl<T, E, F: From<E>> FromResidual<Failed<E>> for Poll<Option<Result<T, F>>> {
    #[inline]
    fn from_residual(Failed(error): Failed<E>) -> Self {
        Poll::Ready(Some(Err(F::from(error))))
    }
}
