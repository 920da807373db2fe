"""Take a script's steps in a real product, and compare what users can see with what the model expects."""

from pprint import pformat

from medallion_lab.defs import forms
from medallion_lab.errors import QualityError, UsageError
from medallion_lab.pipeline import verbs
from medallion_lab_tests.promises.model.records import DELETING, FORBIDDEN, Cells
from medallion_lab_tests.promises.script import CHOICES, script
from medallion_lab_tests.shop import SIGNED, STATES
from medallion_lab_tests.silver.helpers import INTEGER, TEXT, discrepancies, send

STEPS = 45
USUAL_SEEDS = {5: STEPS, 21: STEPS, 60: STEPS, 44: 6}
"""Those that every run of the tests takes, with their lengths. The short one has new data wait behind a pin."""
UNIQUE = {"name": "once", "column": "n", "unique": True}
CHAINED = {"name": "chained", "column": "version", "references": "orders.n"}
TANGLED = {"customers": [UNIQUE], "orders": [UNIQUE, CHAINED], "lines": [UNIQUE]}
"""Rules that depend on each other's verdicts, which the model does not know."""
PARENTS = {"orders": "customers.id", "lines": "orders.id"}
BASKETS = """select l.parent as basket, sum(l.n * o.n) as worth from lines l join orders o on o.id = l.parent
             group by l.parent"""
TIERS = "select id, n, (select coalesce(sum(total), 0) from daily) as total from customers"


class DisagreementError(AssertionError):
    pass


class SilverOnly(forms.RunForm):
    publishes = False

    def apply(self, run):
        verbs.advance(run, run.product.datasets, gold=False)


class Walk:
    def __init__(self, shop, seed, length, rules=None):
        """`rules` adds, by dataset, rules that the model does not know."""
        self.shop, self.seed, self.rules = shop, seed, rules or {}
        self.steps, self.taken = script(seed, length), []

    def __iter__(self):
        """Take each step, and give the exit code of its command."""
        for step in self.steps:
            self.taken.append(step)
            self._define(step.model)
            try:
                yield getattr(self, f"_{step.verb}")(*step.arguments)
            except (QualityError, UsageError) as refusal:
                self.shop.said = str(refusal)
                yield refusal.exit_code

    def __str__(self):
        steps = (f"{number:3} {step}" for number, step in enumerate(self.taken, 1))
        return "\n".join([f"Seed {self.seed}:", *steps, self.shop.said])

    def follow_the_model(self):
        for exit_code in self:
            step = self.taken[-1]
            expected = step.model.expected() | {"exit code": step.exit_code, "discrepancies": []}
            seen = self._seen() | {"exit code": exit_code, "discrepancies": discrepancies(self.shop)}
            if seen != expected:
                wrong = {k: {"model": v, "product": seen.get(k)} for k, v in expected.items() if seen.get(k) != v}
                raise DisagreementError(f"{self}\n{pformat(wrong, width=120)}")

    def _seen(self):
        sql = self.shop.sql
        releases = sql("select version, is_current from medallion.releases where status = 'published' order by 1")
        seen = {"version": next((n for n, served in releases if served), None), "versions": [n for n, _ in releases]}
        accounts = sql(f"""
            select dataset, partition, jsonb_path_query_array(blocks, '$.rule'), {", ".join(STATES)}
            from medallion.accounts join medallion.partitions using (product, dataset, partition)""")
        for name, columns in CHOICES.items():
            texts = ", ".join(f"coalesce({column}::text, '')" for column in columns)
            rows = sql(f"select {texts} from shop_silver.{name}")
            own = [account[1:] for account in accounts if account[0] == name]
            seen[f"{name} in Silver"] = sorted(Cells(**dict(zip(columns, row, strict=True))) for row in rows)
            seen[f"{name}' blocks"] = {partition: set(rules) for partition, rules, *_ in own if rules}
            seen[f"{name}' accounts"] = {
                partition: {state: n for state, n in zip(STATES, counts, strict=True) if n}
                for partition, _, *counts in own
            }
        tables = ("daily", "baskets", "tiers") if releases else ()
        return seen | {table: sorted(sql(f"table shop_published.{table}")) for table in tables}

    def _run(self, files):
        self._send(files)
        return self.shop.run()

    def _take(self, files):
        self._send(files)
        return self.shop.do(SilverOnly())

    def _send(self, files):
        for name, file, _, (whole, records) in files:
            lines = (",".join(getattr(record, column) for column in CHOICES[name]) for record in records)
            send(self.shop, file, ",".join(c if whole or c != "n" else "m" for c in CHOICES[name]), *lines)

    def _edit(self, *_):
        return self.shop.run()

    def _replay(self, name):
        return self.shop.do(forms.Replay(dataset=name))

    def _reprocess(self, name):
        return self.shop.do(forms.Reprocess(dataset=name))

    def _fix(self, name, partition, text, cells):
        return self.shop.do(forms.Fix(set=cells, **_chosen(name, partition, text)))

    def _discard(self, name, partition, text):
        return self.shop.do(forms.Discard(**_chosen(name, partition, text)))

    def _undo(self, name, nth):
        query = "select id from medallion.decisions where verb in ('fix', 'discard') order by id offset {} limit 1"
        decision = nth and self.shop.value(query.format(nth - 1))
        return self.shop.do(forms.Undo(dataset=name, decision=decision or 0, **SIGNED))

    def _withdraw(self, name, file):
        return self.shop.do(forms.Withdraw(dataset=name, file=file, **SIGNED))

    def _waive(self, name, partition, rule):
        return self.shop.do(forms.Waive(dataset=name, partition=partition, rule=rule, **SIGNED))

    def _approve(self):
        return self.shop.do(forms.Approve(**SIGNED))

    def _rollback(self, to):
        return self.shop.do(forms.Rollback(to=to, **SIGNED))

    def _resume(self):
        return self.shop.do(forms.Resume(**SIGNED))

    def _prune(self, days, versions):
        return self.shop.do(forms.Prune(days=days, versions=versions))

    def _define(self, model):
        terms = model.releases.terms
        bounds = {"max_drop": f"{terms.max_drop}%", "max_rise": f"{terms.max_rise}%"}
        gold = {
            "daily": {
                "sql": f"select day, sum(n) as total{', count(*) as orders' * terms.counts} from orders group by day",
                "slice": "day",
                "rules": [{"name": "stable", "change": "sum(total)", **bounds}],
            },
            "baskets": {"sql": BASKETS, "slice": "basket", "allow_empty": True},
            "tiers": {"sql": TIERS, "allow_empty": True},
        }
        self.shop.define(datasets={name: self._written(name, d) for name, d in model.datasets.items()}, gold=gold)

    def _written(self, name, dataset):
        terms = dataset.terms
        columns = {column: INTEGER if column in ("n", "version", "day") else TEXT for column in CHOICES[name]}
        rules = [
            {"name": "floor", "column": "n", "min": terms.floor},
            terms.strict and {"name": "allowed", "check": f"n <> {FORBIDDEN}", "severity": "critical"},
            terms.steady and {"name": "steady", "change": "count(*)", "max_drop": "50%", "severity": "critical"},
            terms.references and {"name": "known", "column": "parent", "references": PARENTS[name]},
            terms.unique and {"name": "single", "column": "code", "unique": True},
        ]
        is_snapshot = name == "customers"
        files = "customers.csv" if is_snapshot and not dataset.dated else f"{name}/{{date}}*.csv"
        return {
            "source": {"files": files, "snapshot": is_snapshot},
            "key": ["id"] if dataset.keyed else [],
            "version": "version" if terms.versioned else None,
            "deleted_when": f"n = {DELETING}" if terms.deletes else None,
            "block_above": f"{terms.limit}%",
            "allow_empty": terms.allow_empty,
            "columns": columns,
            "rules": [*filter(None, rules), *self.rules.get(name, ())],
        }


def _chosen(name, partition, text):
    where = " and ".join(f"coalesce({column}, '') = '{getattr(text, column)}'" for column in CHOICES[name])
    return {"dataset": name, "partition": partition, "where": where, **SIGNED}
