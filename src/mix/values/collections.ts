import type { Value } from "./value.ts";

type Undo<Store> = (store: Store) => void;

/** Lets a small collection take some edits between copies. */
const SPARE_EDITS = 16;

/**
 * An immutable collection whose edits still take constant time. An edit changes the store in place and
 * hands it to a new version; the old version keeps only the way back. Scripts seldom look at an old
 * version again, and one that does pays for a copy then. So values are shared freely, and behave as
 * the deep copies that the language promises.
 */
abstract class Versioned<Store> {
  private state: Store | Superseded<Store>;
  readonly size: number;
  /** An old version keeps every later undo alive, so a store is copied once it has as many as items. */
  private editsLeft: number;

  protected constructor(store: Store, size: number) {
    this.state = store;
    this.size = size;
    this.editsLeft = size + SPARE_EDITS;
  }

  protected abstract copy(store: Store): Store;
  protected abstract wrap(store: Store): this;

  protected get store(): Store {
    if (!(this.state instanceof Superseded)) return this.state;
    const undos: Undo<Store>[] = [];
    let newest: Store | Superseded<Store> = this.state;
    for (; newest instanceof Superseded; newest = newest.by.state) undos.push(newest.undo);
    const store = this.copy(newest);
    for (const undo of undos.reverse()) undo(store);
    this.state = store;
    this.editsLeft = this.size + SPARE_EDITS;
    return store;
  }

  protected edit(change: (store: Store) => void, undo: Undo<Store>): this {
    const own = this.store;
    const store = this.editsLeft > 0 ? own : this.copy(own);
    change(store);
    const edited = this.wrap(store);
    if (store === own) {
      edited.editsLeft = this.editsLeft - 1;
      this.state = new Superseded(edited, undo);
    }
    return edited;
  }
}

class Superseded<Store> {
  constructor(
    readonly by: Versioned<Store>,
    readonly undo: Undo<Store>,
  ) {}
}

export class MixList extends Versioned<Value[]> {
  /** Takes the array over. */
  constructor(items: Value[] = []) {
    super(items, items.length);
  }

  protected copy(items: Value[]): Value[] {
    return items.slice();
  }

  protected wrap(items: Value[]): this {
    return new MixList(items) as this;
  }

  /** Valid until the next edit: copy it, or use `at`, if script code runs in between. */
  get items(): readonly Value[] {
    return this.store;
  }

  /** Negatives count from the end, and out of range is nil. */
  at(index: number): Value {
    return this.store.at(index) ?? null;
  }

  with(index: number, value: Value): MixList {
    const before = this.at(index);
    return this.edit(
      (items) => items.fill(value, index, index + 1),
      (items) => items.fill(before, index, index + 1),
    );
  }

  withLast(value: Value): MixList {
    return this.edit(
      (items) => items.push(value),
      (items) => items.pop(),
    );
  }

  withoutLast(): MixList {
    if (this.size === 0) return this;
    const last = this.at(-1);
    return this.edit(
      (items) => items.pop(),
      (items) => items.push(last),
    );
  }

  withoutFirst(): MixList {
    if (this.size === 0) return this;
    const first = this.at(0);
    return this.edit(
      (items) => items.shift(),
      (items) => items.unshift(first),
    );
  }
}

export class MixMap extends Versioned<Map<string, Value>> {
  /** Takes the map over. */
  constructor(entries = new Map<string, Value>()) {
    super(entries, entries.size);
  }

  static of(fields: Record<string, Value>): MixMap {
    return new MixMap(new Map(Object.entries(fields)));
  }

  protected copy(entries: Map<string, Value>): Map<string, Value> {
    return new Map(entries);
  }

  protected wrap(entries: Map<string, Value>): this {
    return new MixMap(entries) as this;
  }

  /** Valid until the next edit: copy it if script code runs in between. */
  get entries(): ReadonlyMap<string, Value> {
    return this.store;
  }

  /** What a script reads: the key's value, else the `"*"` entry, else nil. */
  lookUp(key: string): Value {
    const own = this.store.get(key);
    return own === undefined ? (this.store.get("*") ?? null) : own;
  }

  with(key: string, value: Value): MixMap {
    const before = this.store.get(key);
    return this.edit(
      (entries) => entries.set(key, value),
      (entries) => (before === undefined ? entries.delete(key) : entries.set(key, before)),
    );
  }
}
