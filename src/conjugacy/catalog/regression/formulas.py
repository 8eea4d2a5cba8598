"""The linear regressions' formulas, in LaTeX."""

_SOLVE = r"V = (V_0^{-1} + X^\top X)^{-1} \qquad "
_NORMAL_INVERSE_GAMMA = {
    "Posterior": (
        r"\sigma^2 \mid y \sim \mathrm{InvGamma}(a_n, b_n) \qquad "
        r"w \mid \sigma^2, y \sim \mathcal{N}(\mu, \sigma^2 V) \qquad "
        + _SOLVE
        + r"\mu = V (V_0^{-1} m_0 + X^\top y) \qquad a_n = a_0 + \frac{N - F}{2} \qquad "
        r"b_n = b_0 + \frac{\|y - X\mu\|^2 + (\mu - m_0)^\top V_0^{-1} (\mu - m_0)}{2}"
    ),
    "Predictive": (
        r"y_* \mid y \sim t_{2 a_n}\left(\mu^\top x_*,\ "
        r"\frac{b_n}{a_n} (1 + x_*^\top V x_*)\right)"
    ),
    "Evidence": (
        r"p(y) = (2\pi)^{-N/2} \frac{|V|^{1/2}}{|V_0|^{1/2}}\, "
        r"\frac{b_0^{a_0}\, \Gamma(a_n)}{b_n^{a_n}\, \Gamma(a_0)}"
    ),
    "Improper priors": (
        r"F \text{ flat coefficients have } V_0^{-1} = 0 \qquad "
        r"p(\sigma^2) \propto 1/\sigma^2 \text{ is } a_0 = b_0 = 0 \qquad "
        r"p(\sigma) \propto 1 \text{ is } a_0 = -1/2,\ b_0 = 0"
    ),
}

KNOWN_NOISE = {
    "Model": (
        r"w \sim \mathcal{N}(m_0, \Sigma_0) \qquad "
        r"y_i \mid w \sim \mathcal{N}(x_i^\top w, \sigma^2)"
    ),
    "Posterior": (
        r"w \mid y \sim \mathcal{N}(\mu, \Sigma) \qquad "
        r"\Sigma = \left(\Sigma_0^{-1} + \frac{X^\top X}{\sigma^2}\right)^{-1} \qquad "
        r"\mu = \Sigma \left(\Sigma_0^{-1} m_0 + \frac{X^\top y}{\sigma^2}\right)"
    ),
    "Predictive": r"y_* \mid y \sim \mathcal{N}(\mu^\top x_*,\ \sigma^2 + x_*^\top \Sigma x_*)",
    "Evidence": r"p(y) = \mathcal{N}(y \mid X m_0,\ \sigma^2 I + X \Sigma_0 X^\top)",
}

UNKNOWN_NOISE = {
    "Model": (
        r"\sigma^2 \sim \mathrm{InvGamma}(a_0, b_0) \qquad "
        r"w \mid \sigma^2 \sim \mathcal{N}(m_0, \sigma^2 V_0) \qquad "
        r"y_i \mid w, \sigma^2 \sim \mathcal{N}(x_i^\top w, \sigma^2)"
    ),
    **_NORMAL_INVERSE_GAMMA,
}

G_PRIOR = {
    "Model": (
        UNKNOWN_NOISE["Model"] + r" \qquad V_0^{-1} = Z^\top Z / g \qquad "
        r"Z \text{ is the design, centred or as it is}"
    ),
    **_NORMAL_INVERSE_GAMMA,
}

SEVERAL_RESPONSES = {
    "Model": (
        r"\Sigma \sim \mathrm{InvWishart}(\nu_0, \Psi_0) \qquad "
        r"W \mid \Sigma \sim \mathcal{MN}(M_0, V_0, \Sigma) \qquad "
        r"y_i \mid W, \Sigma \sim \mathcal{N}(W^\top x_i, \Sigma)"
    ),
    "Posterior": (
        r"\Sigma \mid Y \sim \mathrm{InvWishart}(\nu_n, \Psi_n) \qquad "
        r"W \mid \Sigma, Y \sim \mathcal{MN}(M, V, \Sigma) \qquad "
        + _SOLVE
        + r"M = V (V_0^{-1} M_0 + X^\top Y) \qquad \nu_n = \nu_0 + N - F \qquad "
        r"E = Y - XM \qquad \Psi_n = \Psi_0 + E^\top E + (M - M_0)^\top V_0^{-1} (M - M_0)"
    ),
    "Predictive": (
        r"y_* \mid Y \sim t_{\nu_n - K + 1}\left(M^\top x_*,\ "
        r"\frac{1 + x_*^\top V x_*}{\nu_n - K + 1} \Psi_n\right)"
    ),
    "Evidence": (
        r"p(Y) = \pi^{-NK/2} \frac{|V|^{K/2}}{|V_0|^{K/2}} "
        r"\frac{|\Psi_0|^{\nu_0/2}\, \Gamma_K(\nu_n/2)}{|\Psi_n|^{\nu_n/2}\, \Gamma_K(\nu_0/2)}"
    ),
    "Improper priors": (
        r"F \text{ flat rows of } W \text{ have } V_0^{-1} = 0 \qquad "
        r"p(\Sigma) \propto |\Sigma|^{-(K+1)/2} \text{ is } \nu_0 = 0,\ \Psi_0 = 0"
    ),
}
