//! Lists, sets and maps. Capacity and hashing are no part of a value.

use super::declare::views;
use crate::recorder::encoder::{Entry, Part};
use crate::recorder::wire::value::{LIST, MAP, SET};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};

fn element<T: Part>(item: Option<&T>) -> Option<Entry<'_>> {
    Some((item?, None))
}

fn pair<'v, K: Part, V: Part>(entry: Option<(&'v K, &'v V)>) -> Option<Entry<'v>> {
    let (key, item) = entry?;
    Some((key, Some(item)))
}

macro_rules! collections {
    ($([$($generics:tt)*] $type:ty => $order:ident $tag:ident of $entry:ident;)*) => {
        views! {$(
            [$($generics)*] $type => |collection, encoder| if encoder.follow(collection) {
                let mut items = collection.iter();
                encoder.$order($tag, &mut || $entry(items.next()));
                encoder.back();
            };
        )*}
    };
}

collections! {
    [T: Part] VecDeque<T> => ordered LIST of element;
    [T: Part] LinkedList<T> => ordered LIST of element;
    [T: Part] BTreeSet<T> => ordered SET of element;
    [K: Part, V: Part] BTreeMap<K, V> => ordered MAP of pair;
    [T: Part] BinaryHeap<T> => unordered SET of element;
    [T: Part, S] HashSet<T, S> => unordered SET of element;
    [K: Part, V: Part, S] HashMap<K, V, S> => unordered MAP of pair;
}

views! {
    [T: Part] [T] => |items, encoder| T::parts(items, encoder);
    [T: Part, const N: usize] [T; N] => |items, encoder| T::parts(items, encoder);
    [T: Part] Vec<T> => |items, encoder| if encoder.follow(items) {
        T::parts(items, encoder);
        encoder.back();
    };
}
