"""Chainer's gradient clipping and Adam, in one pass each."""

from typing import Any

from deepexhaustive.framework import chainer
from deepexhaustive.kernels import kernels_for

# The settings of Chainer's Adam that the kernel does not have, at the values that switch them off.
_SWITCHED_OFF = {"eta": 1, "weight_decay_rate": 0, "amsgrad": False, "adabound": False}


def update_if_plain(optimiser: chainer.Optimizer) -> bool:
    """Do what `optimiser.update()` would, unless it is more than Adam with clipping.

    Returns whether it did. The state stays in Chainer's update rules, so either can go on.
    """
    hooks, settings = _hooks(optimiser), optimiser.hyperparam
    if (
        type(optimiser) is not chainer.optimizers.Adam
        or list(map(type, hooks)) != [chainer.optimizer_hooks.GradientClipping]
        or any(getattr(settings, name) != value for name, value in _SWITCHED_OFF.items())
    ):
        return False
    trained = [p for p in optimiser.target.params() if p.update_rule.enabled]
    rules = [parameter.update_rule for parameter in trained]
    gradients = [parameter.grad for parameter in trained]
    if (
        not rules
        or not all(_follows(rule, optimiser) for rule in rules)
        or not all(g is not None and g.flags.c_contiguous for g in gradients)
    ):
        return False

    optimiser.t += 1
    tensors = []
    for parameter, rule, gradient in zip(trained, rules, gradients, strict=True):
        rule.t += 1
        if rule.state is None:
            rule._init_states(parameter)
        tensors.append((parameter.array, gradient, rule.state["m"], rule.state["v"]))
    rates = [rule.alpha_t for rule in rules]
    kernels_for(gradients[0]).clipped_adam(
        tensors, hooks[0].threshold, rates, settings.beta1, settings.beta2, settings.eps
    )
    return True


def _follows(rule: chainer.UpdateRule, optimiser: chainer.Optimizer) -> bool:
    """Whether a parameter's update rule differs from the optimiser's in its rate at most."""
    own_settings = vars(rule.hyperparam).keys() - {"_parent", "alpha"}
    return rule.t == optimiser.t and not own_settings and not _hooks(rule)


def _hooks(owner: chainer.Optimizer | chainer.UpdateRule) -> list[Any]:
    hookable = owner._hookable
    return [*hookable._pre_update_hooks.values(), *hookable._post_update_hooks.values()]
