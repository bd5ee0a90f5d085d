"""What a search settled on, as the model card keeps it for `--refit`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from fc_trainer.pipeline.layout import WINDOWS
from fc_trainer.search.candidates import Candidate
from fc_trainer.search.space import Plan


@dataclass(frozen=True)
class Recipe:
    seasons: tuple[int, ...]
    plans: list[Plan]
    plan_shares: list[float]
    shares: dict[str, float]  # Of the members that need no plan, by family. "gru" is the prior as it is.
    designs: list[dict[str, Any]]  # The paper preset's winner.

    @classmethod
    def of(cls, seasons: tuple[int, ...], candidates: Sequence[Candidate]) -> Recipe:
        used = [each for each in candidates if each.share > 0]
        plans, plan_shares = (
            [each.plan for each in used if each.plan],
            [float(each.share) for each in used if each.plan],
        )
        shares = {each.family: float(each.share) for each in used if not each.plan}
        return cls(
            seasons, plans, plan_shares, shares, [each.searched for each in used if each.searched and not each.plan]
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Recipe:
        plans = [Plan(**plan) for plan in saved["plans"]]
        # Format 1 had longer windows.
        plans = [replace(plan, window=min(plan.window, WINDOWS[0 if plan.prior else -1])) for plan in plans]
        return cls(tuple(saved["seasons"]), plans, saved["plan_shares"], saved["shares"], saved["designs"])
