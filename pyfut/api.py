"""The public analyses, and their results with the verbs joined on. A method's parts meet here alone.

What needs the compiler or matplotlib loads when it is called, so that a saved result opens quickly.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import pandas as pd

from pyfut.errors import MatchError, OptionError, listing
from pyfut.files import PathLike
from pyfut.methods.effects.options import EffectsOptions, FitEffectsOptions
from pyfut.methods.effects.result import EffectsFindings
from pyfut.methods.forward_u.options import ForwardUOptions
from pyfut.methods.forward_u.result import ForwardUFindings
from pyfut.methods.gmdr.options import GMDROptions
from pyfut.methods.gmdr.result import GMDRFindings
from pyfut.methods.meta.options import MetaOptions
from pyfut.methods.meta.result import MetaFindings
from pyfut.methods.model import Model
from pyfut.methods.qc.options import QCOptions
from pyfut.methods.qc.result import QCFindings
from pyfut.methods.replication.options import PredictOptions, RefitOptions, ReplicateOptions
from pyfut.methods.replication.result import ReplicationFindings
from pyfut.methods.scan.options import ScanOptions
from pyfut.methods.scan.result import ScanFindings
from pyfut.methods.stepwise.options import StepwiseOptions
from pyfut.methods.stepwise.result import StepwiseFindings
from pyfut.methods.traits.result import TraitsFindings
from pyfut.options.declaration import method_taking, taking
from pyfut.presentation.options import PlotOptions
from pyfut.presentation.plots.data import PlotData, plot_data
from pyfut.presentation.presenters.base import Presenter
from pyfut.presentation.presenters.effects import EffectsPresenter
from pyfut.presentation.presenters.forward_u import ForwardUPresenter
from pyfut.presentation.presenters.gmdr import GMDRPresenter
from pyfut.presentation.presenters.meta import MetaPresenter
from pyfut.presentation.presenters.power import PowerPresenter
from pyfut.presentation.presenters.qc import QCPresenter
from pyfut.presentation.presenters.replication import ReplicationPresenter
from pyfut.presentation.presenters.scan import ScanPresenter
from pyfut.presentation.presenters.stepwise import StepwisePresenter
from pyfut.presentation.presenters.traits import TraitsPresenter
from pyfut.presentation.report.notebook import fragment
from pyfut.presentation.report.options import ReportOptions
from pyfut.presentation.text import summary
from pyfut.results.base import Analysis, Stored
from pyfut.results.storage import from_json, read_saved, to_json, write_saved
from pyfut.results.tsv import write_tsv
from pyfut.simulation.options import PowerOptions
from pyfut.simulation.result import PowerFindings

RESULTS: dict[str, type["Result"]] = {}


class Result(Stored):
    """What can be done with any result. Each method's class names its method and its presenter."""

    presenter: ClassVar[Any]

    def __init_subclass__(cls, method: str = "", presenter: type[Presenter] | None = None) -> None:
        if method:
            RESULTS[method], cls.presenter = cls, presenter

    def shown(self) -> Any:
        return self.presenter(self)

    def save(self, path: PathLike) -> None:
        """Write the result as JSON, which `pyfut.load` reads."""
        write_saved(self, path)

    def to_json(self) -> str:
        return to_json(self)

    def to_tsv(self, path: PathLike, table: str | None = None) -> None:
        """Write one of `tables()` for a spreadsheet."""
        write_tsv([self.to_frame(table)], path, self.sources)

    @method_taking(PlotOptions)
    def plot(self, options: PlotOptions) -> Any:
        """A matplotlib figure, by default the method's main one."""
        from pyfut.presentation.plots.drawing import draw

        return draw(self.plotted(options), options.title, options.size)

    def plotted(self, options: PlotOptions, **variables: Any) -> PlotData:
        """What `plot` draws. R gives the `variables` that a formula computed."""
        result: Result = self
        if options.data is not None:
            from pyfut.methods.replication.revisit import with_pair

            result = with_pair(self, options.pair, options.reading | variables)
        return plot_data(result, self.presenter.plots, **options.of_kind)


class Reported(Result):
    """A result with a summary and a report."""

    @method_taking(ReportOptions)
    def report(self, options: ReportOptions) -> None:
        """Write the finding, plots, tables, input checks, a methods paragraph and the command as one page."""
        from pyfut.presentation.report.page import write_report

        replications: Any = options.replication or []
        if not all(as_model(self).was_replicated_by(one) for one in replications):
            raise OptionError(
                "`replication` is the replication of another fit. Give the two that belong together."
            )
        write_report(self.shown(), [one.shown() for one in replications], options)

    def __repr__(self) -> str:
        return summary(self.shown())

    def _repr_html_(self) -> str:
        return fragment(self.shown())


class AnalysisResult(Reported, Analysis):
    pass


class ReplicationResult(
    AnalysisResult, ReplicationFindings, method="replicate", presenter=ReplicationPresenter
):
    def shown(self) -> ReplicationPresenter:
        return self.presenter(self, RESULTS[self.replicates].presenter)


class EffectsResult(AnalysisResult, EffectsFindings, method="effects", presenter=EffectsPresenter):
    pass


class ModelResult(AnalysisResult, Model):
    @method_taking(PredictOptions)
    def predict(self, options: PredictOptions) -> pd.DataFrame:
        """Each subject's group, mean score and expected trait; missing where the model cannot say."""
        from pyfut.methods.replication.predict import predict

        return predict(self, options)

    @method_taking(RefitOptions)
    def fitted(self, options: RefitOptions) -> pd.DataFrame:
        """Each subject's trait, fitted value and residual, with the covariates fitted in these data."""
        from pyfut.methods.replication.revisit import fitted_values

        return fitted_values(self, options)

    @method_taking(ReplicateOptions)
    def replicate(self, options: ReplicateOptions) -> ReplicationResult | Any:
        """Test the fixed model in an independent cohort, refitting the null model there.

        The trait, its family and how it is adjusted and shuffled are as in the fit, unless given.
        """
        from pyfut.methods.replication.replicate import replicate

        known = list(dict.fromkeys(one.trait for one in self.outcomes)) if self.is_joint else None
        return _of_each_trait(options, partial(replicate, self), ReplicationResult, known)

    @method_taking(FitEffectsOptions)
    def effects(self, options: FitEffectsOptions) -> EffectsResult:
        """The effects of the model's factors, with the fit's trait, covariates and levels unless given."""
        from pyfut.methods.effects.estimate import estimate_effects

        return EffectsResult(**vars(estimate_effects(options, self)))

    def was_replicated_by(self, other: Any) -> bool:
        return isinstance(other, ReplicationFindings) and other.discovery_groups == self.groups


class TraitsResult(Reported, TraitsFindings, method="traits", presenter=TraitsPresenter):
    def shown(self) -> TraitsPresenter:
        results: list[Any] = self.results
        return self.presenter(self, [result.shown() for result in results])

    @property
    def _models(self) -> dict[str, Any]:
        return {result.trait: as_model(result) for result in self.results}

    @method_taking(PredictOptions)
    def predict(self, options: PredictOptions) -> pd.DataFrame:
        """Each subject's group and its mean score under each trait's model, as `TRAIT_group` and so on."""
        from pyfut.readers.assemble import load_once

        given = load_once(options)[1]
        parts = [model.predict(**given).add_prefix(f"{name}_") for name, model in self._models.items()]
        return pd.concat(parts, axis="columns")

    @method_taking(ReplicateOptions)
    def replicate(self, options: ReplicateOptions) -> "TraitsResult":
        """Test each trait's model in an independent cohort; with `traits`, those of some."""
        from pyfut.methods.traits.each import analyse_each, options_of_each

        models = self._models
        each = options_of_each(options, list(models))
        for name in (name for name in each if name not in models):
            raise MatchError(f"`traits` names {name!r}, and this fit has models of {listing(models, 12)}.")
        return TraitsResult(
            **vars(analyse_each(options, each, lambda name, own: models[name].replicate(**own.given)))
        )

    def effects(self, *_: Any, **__: Any) -> EffectsResult:
        raise OptionError("Effects are of one trait. Take its fit from `results`, or name the `factors`.")

    def was_replicated_by(self, other: Any) -> bool:
        models = self._models
        return isinstance(other, TraitsFindings) and all(
            one.trait in models and models[one.trait].was_replicated_by(one) for one in other.results
        )


def _of_each_trait(
    options: Any, fit: Callable[[Any], Analysis], kind: type[AnalysisResult], known: list[str] | None = None
) -> Any:
    """The result of the `trait`, or a `TraitsResult` of the `traits`. A joint fit's are `known`."""

    def analyse(_: str, own: Any) -> AnalysisResult:
        return kind(**vars(fit(own)))

    if options.joint or known:
        from pyfut.methods.traits.each import analyse_jointly

        return analyse_jointly(options, partial(analyse, ""), known)
    if options.traits is None:
        return analyse("", options)
    from pyfut.methods.traits.each import analyse_each, options_of_each

    return TraitsResult(**vars(analyse_each(options, options_of_each(options), analyse)))


def as_model(result: Stored) -> ModelResult | TraitsResult:
    if not isinstance(result, ModelResult | TraitsResult):
        raise OptionError("This result holds no model. Give the fit from the discovery cohort.")
    return result


def load(path: PathLike) -> Any:
    """Read a result that `save`, `--out` or the R package wrote."""
    return from_json(read_saved(path), str(path), RESULTS)


class ScanResult(ModelResult, ScanFindings, method="scan", presenter=ScanPresenter):
    pass


@taking(ScanOptions)
def scan(options: ScanOptions) -> ScanResult | Any:
    """Test every marker and pair for association, and every pair for interaction."""
    from pyfut.methods.scan.fit import fit_scan

    return _of_each_trait(options, fit_scan, ScanResult)


class ForwardUResult(ModelResult, ForwardUFindings, method="forward-u", presenter=ForwardUPresenter):
    pass


@taking(ForwardUOptions)
def forward_u(options: ForwardUOptions) -> ForwardUResult | Any:
    """Search forward for the splits that separate the trait best, and test the search by permutation."""
    from pyfut.methods.forward_u.fit import fit_forward_u

    return _of_each_trait(options, fit_forward_u, ForwardUResult)


class GMDRResult(ModelResult, GMDRFindings, method="gmdr", presenter=GMDRPresenter):
    pass


@taking(GMDROptions)
def gmdr(options: GMDROptions) -> GMDRResult | Any:
    """Try every combination of factors, and test the best cross-validated accuracy by permutation."""
    from pyfut.methods.gmdr.fit import fit_gmdr

    return _of_each_trait(options, fit_gmdr, GMDRResult)


class StepwiseResult(ModelResult, StepwiseFindings, method="stepwise", presenter=StepwisePresenter):
    pass


@taking(StepwiseOptions)
def stepwise(options: StepwiseOptions) -> StepwiseResult | Any:
    """Add terms to a regression with R's `glm` and `step` while the AIC falls."""
    from pyfut.methods.stepwise.fit import fit_stepwise

    return _of_each_trait(options, fit_stepwise, StepwiseResult)


@taking(EffectsOptions)
def effects(options: EffectsOptions) -> EffectsResult:
    """Estimate the effects of some markers and exposures, alone and together, from observed calls."""
    from pyfut.methods.effects.estimate import estimate_effects

    return EffectsResult(**vars(estimate_effects(options)))


class QCResult(Reported, QCFindings, method="qc", presenter=QCPresenter):
    pass


@taking(QCOptions)
def qc(options: QCOptions) -> QCResult:
    """Check call rates, frequencies, Hardy-Weinberg equilibrium, heterozygosity, duplicates and relatives."""
    from pyfut.methods.qc.check import check_quality

    return QCResult(**vars(check_quality(options)))


class MetaResult(Reported, MetaFindings, method="meta", presenter=MetaPresenter):
    pass


@taking(MetaOptions)
def meta(options: MetaOptions) -> MetaResult:
    """Pool the terms of several studies' effects, or the products of several replications."""
    from pyfut.methods.meta.combine import combine

    return MetaResult(**vars(combine(options, load)))


class PowerResult(Result, PowerFindings, method="power", presenter=PowerPresenter):
    def __repr__(self) -> str:
        return self.shown().summary()


@taking(PowerOptions)
def estimate_power(options: PowerOptions) -> PowerResult:
    """Estimate how often each method is significant at each sample size.

    All methods see the same studies, adjust for their covariates and search their exposure.
    """
    from pyfut.simulation.power import simulate_power

    return PowerResult(**vars(simulate_power(options)))
