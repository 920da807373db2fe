"""A dataset's contract compiled to one vectorised pass over a batch of text.

The pass has five stages, each a query on the one before: given (fixes laid over), cleaned, typed,
screened (is the record sound enough for other rules?) and flagged (one boolean for each rule).
DuckDB takes longer to plan all that than to run it, so `glance` picks out the plainly good records
with a fraction of it, and only the others go through `rows`.
"""

from collections.abc import Collection, Mapping, Sequence

from medallion_lab.contract.limits import KEY_BYTES, ROW_BYTES
from medallion_lab.contract.model import Dataset
from medallion_lab.contract.rules import Rule
from medallion_lab.gate import casts, sizes
from medallion_lab.gate.conditions import breaks
from medallion_lab.gate.engine import literal, nested, quoted
from medallion_lab.gate.overlay import Overlay
from medallion_lab.gate.parcel import Parcel
from medallion_lab.gate.spelling import in_doubt

MALFORMED = "the record is malformed: a wrong field count, a stray quote, a NUL, broken JSON or an error cell"


class Plan:
    def __init__(
        self,
        dataset: Dataset,
        parcel: Parcel,
        overlay: Overlay,
        reads: Mapping[str, Sequence[str]],
        thorough: Collection[str] = (),
    ) -> None:
        """`reads` names the row rules to apply, each with the columns that it reads.

        Only the `thorough` columns get the casts that know every spelling, which are slow to plan.
        """
        self.thorough = thorough
        self.dataset, self.parcel, self.overlay, self.reads = dataset, parcel, overlay, reads
        self.rules = [dataset.rules[name] for name in reads if parcel.absent.isdisjoint(reads[name])]
        self.source = dataset.sources[parcel.source].spec
        self.texts = {name: f"_text{index}" for index, name in enumerate(dataset.columns)}
        self.long_keys, self.wide_row = sizes.long_keys(dataset, self.texts), sizes.wide_row(dataset, self.texts)
        self.flags = {rule.name: f"_fails{index}" for index, rule in enumerate(self.rules)}
        self.unsettled = [
            name
            for name, column in dataset.columns.items()
            if not parcel.settled and name not in parcel.spellings
            if (column.type.is_time and not column.format)
            or (column.type.is_number and not (column.decimal or self.source.decimal))
        ]

    def glance(self) -> str:
        """In the batch's order: `_plain`, and for a record that is, what `rows` would give, less `verbatim_columns`."""
        columns = self.dataset.columns
        cells = "".join(f"{quoted(name)}, " for name in columns if name not in self.verbatim_columns)
        marks = [self.fails(rule) for rule in self.rules]
        marks += [f"coalesce({self._doubt(name)}, false)" for name in self.unsettled if self.parcel.delimiter == ";"]
        deleted = f"case when _judged then {nested(self.dataset.spec.deleted_when or 'false')} end is true"
        return f"""
            select {cells}{self.parcel.delivery}::int as _delivery, _line::int as _line, 'accepted' as _verdict,
                   'accepted' as _state, null::varchar[] as _tags, false as _listed, _judged,
                   _judged and not ({" or ".join([*marks, deleted])}) as _plain, {self._key_hash()} as _key
            from ({self.screened()})"""

    @property
    def verbatim_columns(self) -> list[str]:
        """Those whose value is the very cell that was read."""
        columns = {} if self.source.nulls else self.dataset.columns
        return [n for n, c in columns.items() if c.type.kind == "text" and not c.clean and n not in self.parcel.absent]

    def rows(self) -> str:
        """Each record as Silver stores it, then `_failed` (rule names), `_judged` and `_key`.

        `_doubts` names columns whose spelling must be settled, and `_unread` those that need the thorough casts.
        """
        columns = self.dataset.columns
        cells = map(self._stored, columns)
        tags = [rule for rule in self.rules if rule.observes and rule.severity != "info"]
        unread = {
            name: f"({quoted(name)} is null and {self.texts[name]} is not null)"
            for name, column in columns.items()
            if name not in self.thorough and (column.type.is_time or column.type.is_number)
        }
        doubts = {name: self._doubt(name) for name in self.unsettled}
        return f"""
            select {", ".join(cells)}, {self.parcel.delivery}::int as _delivery, _line::int as _line, _verdict,
                   _verdict as _state, {self._names(tags)} as _tags,
                   _verdict in ('quarantined', 'discarded') or _fix is not null as _listed,
                   {self._names(self.rules)} as _failed, _judged,
                   case when _counts then {_names_where(doubts)} end as _doubts, {_names_where(unread)} as _unread,
                   {self._key_hash()} as _key
            from ({self._decided()})"""

    def entries(self) -> str:
        """What the quarantine keeps of each record of the batch."""
        reasons = [f"case when {self.flags[rule.name]} then {self._reason(rule)} end" for rule in self.rules]
        return f"""
            select {self.parcel.delivery}::int as delivery_id, _line::int as line, _verdict as state,
                   case when _ignored is not null then ['ignore'] else {self._names(self.rules)} end as rules,
                   coalesce(_discard, _ignored, nullif(concat_ws('; ', {", ".join(reasons)}), '')) as reason,
                   _payload as payload, _guess as guess
            from ({self._decided()})"""

    def originals(self) -> str:
        return f"""
            select {self.parcel.delivery}::int as delivery_id, _line::int as line, 'held' as state, _payload as payload
            from ({self.given()})"""

    def cells(self, column: str) -> str:
        """The texts that are evidence of a column's spelling."""
        return f"""
            select {self.texts[column]} as t, count(*) as n, min(_line) as line
            from ({self.cleaned()}) where _raw is null and _ignored is null and t is not null group by t"""

    def given(self) -> str:
        original = ", ".join(f"{literal(name)}, original.{quoted(name)}" for name in self.dataset.columns)
        as_json = f"json_object({original})::varchar"
        payload = f"case when original._raw is null then {as_json} else json_object('_raw', original._raw)::varchar end"
        guess = f"case when original._raw is not null then {as_json} end"
        cells = []
        for name in self.dataset.columns:
            cell = quoted(name)
            if self.overlay.active:
                fixed = f"when map_contains(_fix, {literal(name)}) then _fix[{literal(name)}]"
                cell = f"case {fixed} when _raw is null or _fix is null then {cell} end"
            for marker in self.source.nulls:
                cell = f"nullif({cell}, {literal(marker)})"
            cells.append(f"{'null::varchar' if name in self.parcel.absent else cell} as {quoted(name)}")
        return f"""
            select {", ".join(cells)}, _line, case when _fix is null then _raw end as _raw, _fix, _discard,
                   {literal(self.parcel.source)} as _source, {payload} as _payload, {guess} as _guess
            from ({self.overlay.query(self.parcel.source, self.parcel.delivery)}) as original"""

    def cleaned(self) -> str:
        ignores = [f"when try({nested(rule.where)}) then {literal(rule.reason)}" for rule in self.dataset.spec.ignore]
        ignored = f"case {' '.join(ignores)} end" if ignores else "null::varchar"
        texts = []
        for name, column in self.dataset.columns.items():
            text = quoted(name)
            if column.clean and name not in self.parcel.absent:
                cleaned = f"nullif(trim({nested(column.clean)}::varchar), '')"
                text = (
                    f"case when _raw is null and _discard is null and _ignored is null then {cleaned} else {text} end"
                )
            texts.append(f"{text} as {self.texts[name]}")
        return f"""
            select {", ".join(texts)}, _line, _raw, _fix, _discard, _ignored, _source, _payload, _guess
            from (select *, {ignored} as _ignored from ({self.given()}))"""

    def screened(self) -> str:
        values = ", ".join(f"{self._value(name)} as {quoted(name)}" for name in self.dataset.columns)
        faults = [self._unsound(rule) for rule in self.rules if not rule.observes]
        return f"""
            select *, _counts and not ({" or ".join(faults)}) as _judged from (
                select *, {values}, _discard is null and _ignored is null as _kept, _kept and _raw is null as _counts,
                       {self.wide_row or "false"} as _too_wide
                from ({self.cleaned()}))"""

    def fails(self, rule: Rule) -> str:
        if rule.kind == "builtin":
            return f"_kept and (_raw is not null or {self._unsound(rule)})"
        broken = "false"
        if rule.expectations:
            mine = f"rule = {literal(rule.name)} and delivery = {self.parcel.delivery}"
            broken = f"_line in (select line from unexpected where {mine})"
        elif rule.kind != "type":
            broken = breaks(rule, {name: column.type for name, column in self.dataset.columns.items()})
        return f"case when _counts and {self._unsound(rule)} then true when _judged then {broken} else false end"

    def _doubt(self, name: str) -> str:
        return in_doubt(self.texts[name], quoted(name), self.dataset.columns[name], self.parcel.delimiter)

    def _key_hash(self) -> str:
        return f"hash({', '.join(map(quoted, self.dataset.key)) or '0'})"

    def _stored(self, name: str) -> str:
        """An ignored line says nothing of any key, and what PostgreSQL has no room for is in the quarantine only."""
        unless = [self.long_keys[name]] if name in self.long_keys else []
        if name in self.dataset.key:
            unless.append("_ignored is not null")
        elif self.wide_row and name != self.dataset.spec.version:
            unless.append("_too_wide")
        cell = quoted(name)
        return f"case when not ({' or '.join(unless)}) then {cell} end as {cell}" if unless else cell

    def _unsound(self, rule: Rule) -> str:
        if rule.kind == "builtin":
            return f"({' or '.join(['_too_wide', *self.long_keys.values()])})"
        if rule.kind == "type":
            return f"({quoted(rule.column)} is null and {self.texts[rule.column]} is not null)"
        return f"{self.texts[rule.column]} is null" if rule.spec.required else "false"

    def _decided(self) -> str:
        flags = ", ".join(f"{self.fails(rule)} as {self.flags[rule.name]}" for rule in self.rules)
        set_aside = " or ".join(self.flags[rule.name] for rule in self.rules if not rule.observes)
        deleted = nested(self.dataset.spec.deleted_when or "false")
        return f"""
            select *, case when not _kept then 'discarded' when {set_aside} then 'quarantined'
                           when {deleted} then 'deleted' else 'accepted' end as _verdict
            from (select *, {flags} from ({self.screened()}))"""

    def _value(self, name: str) -> str:
        column, text, found = self.dataset.columns[name], self.texts[name], self.parcel.spellings.get(name)
        told = found or column.format or (column.type.is_number and (column.decimal or self.source.decimal))
        if name not in self.thorough and not told and (column.type.is_time or column.type.is_number):
            return casts.usual_value(text, column.type, self.dataset.timezone)
        if column.type.is_time:
            formats = [column.format] if column.format else list(found or ())
            return casts.exact_time(text, column.type, formats, self.dataset.timezone)
        if column.type.is_number:
            mark = column.decimal or self.source.decimal or str(found or ".")
            value = casts.exact_number(text, column.type, mark)
            if mark != "." and self.overlay.active:  # An operator may type 4.50, whatever the file's spelling.
                plain = f"map_contains(_fix, {literal(name)}) and exact_float({text}) is not null"
                return f"case when {plain} then {casts.exact_number(text, column.type, '.')} else {value} end"
            return value
        return casts.exact_boolean(text) if column.type.kind == "boolean" else text

    def _names(self, rules: Sequence[Rule]) -> str:
        return _names_where({rule.name: self.flags[rule.name] for rule in rules})

    def _reason(self, rule: Rule) -> str:
        usual = literal(f"{rule.name} failed (expected: {rule.expected})")
        if rule.kind == "builtin":
            causes = {
                "_raw is not null": MALFORMED,
                "_too_wide": f"the record is wider than a row may be: {ROW_BYTES:,} bytes",
            }
            for name, condition in self.long_keys.items():
                causes.setdefault(condition, f"{name} makes a key longer than it may be: {KEY_BYTES:,} bytes")
            return f"case {' '.join(f'when {when} then {literal(cause)}' for when, cause in causes.items())} end"
        if rule.kind == "type":
            type_ = self.dataset.columns[rule.column].type
            clocks = type_.kind == "timestamp" and self.dataset.timezone != "UTC"
            hint = " (a local time that the clocks skip or repeat needs an offset)" if clocks else ""
            return literal(f"{rule.column} cannot be read exactly as {type_}{hint}")
        if rule.kind == "check":
            empty = _names_where({name: f"{quoted(name)} is null" for name in self.reads[rule.name]})
            unknown = f"{literal(f'{rule.name} is unknown, since this is empty: ')} || array_to_string({empty}, ', ')"
            return f"coalesce(case when {nested(rule.sql)} is null then {unknown} end, {usual})"
        return f"case when {self._unsound(rule)} then {literal(f'{rule.column} is empty')} else {usual} end"


def _names_where(conditions: Mapping[str, str]) -> str:
    """The list of names whose condition holds, or NULL: most rows have none, and lists are slow."""
    if not conditions:
        return "null::varchar[]"
    names = ", ".join(f"case when {condition} then {literal(name)} end" for name, condition in conditions.items())
    return f"case when {' or '.join(conditions.values())} then list_filter([{names}], lambda n: n is not null) end"
