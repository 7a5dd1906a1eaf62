"""Draw random inputs and random requests, for `differential`."""

import numpy as np

BACKGROUND = [
    *("Hubble", "angular_diameter_distance", "comoving_radial_distance"),
    *("Omega_b", "Omega_cdm", "Omega_nu_massive"),
]
MATTER, COLD, WEYL = (("delta_tot",) * 2, ("delta_nonu",) * 2, ("Weyl",) * 2)
PAIRS = {
    "classy": [MATTER, COLD, WEYL],
    "camb": [
        *(
            MATTER,
            MATTER,
            COLD,
            WEYL,
            ("delta_tot", "Weyl"),
            ("delta_nonu", "delta_tot"),
        ),
        *(("v_newtonian_cdm",) * 2, ("v_newtonian_cdm", "v_newtonian_baryon")),
        ("v_newtonian_baryon", "delta_nonu"),
    ],
}
#: Keywords that we must refuse, and those at values that change nothing.
REFUSED = [{"h_units": True}, {"hubble_units": True}, {"k_hunit": True}, {"kmax": 3}]
NEUTRAL = [{"h_units": False}, {"hubble_units": False, "k_hunit": False}]


class Draws:
    """The random choices of one seed."""

    def __init__(self, code, seed):
        self.code, self.rng = code, np.random.default_rng([seed, len(code)])

    def one(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def often(self, chance):
        return self.rng.random() < chance

    def even(self, low, high):
        return float(self.rng.uniform(low, high))

    def logarithmic(self, low, high):
        return low * (high / low) ** self.even(0, 1)

    def inputs(self):
        """Return ``params`` and ``extra_args``, in the code's dialect."""
        h, omega_b = self.even(0.45, 0.95), self.logarithmic(0.009, 0.032)
        omega_cdm, tau = self.logarithmic(0.035, 0.45), self.even(0.03, 0.15)
        mass, species = self.one(0, 0.06, self.even(0, 1.5)), self.one(1, 2, 3)
        n_eff = self.even(3.05, 5.5) if self.often(0.3) else 3.044
        shared = {"As": self.logarithmic(8e-10, 4e-9), "ns": self.even(0.82, 1.15)}
        for name, chance, value in [
            ("omegak", 0.3, self.even(-0.12, 0.2)),
            ("nrun", 0.2, self.even(-0.04, 0.04)),
            ("YHe", 0.2, self.even(0.19, 0.31)),
        ]:
            if self.often(chance):
                shared[name] = value
        dark = (self.even(-2.4, -0.3), self.one(0, self.even(-2, 0.8)))
        own = self._camb if self.code == "camb" else self._class
        dark = dark if self.often(0.5) else None
        params, extra = own(h, omega_b, omega_cdm, mass, species, n_eff, dark)
        return shared | params | {"tau": tau}, extra

    def _camb(self, h, omega_b, omega_cdm, mass, species, n_eff, dark):
        angle = self.even(0.0095, 0.0112)
        params = self.one(
            *[{"H0": 100 * h}] * 4, {"thetastar": angle}, {"cosmomc_theta": angle}
        )
        params |= {"ombh2": omega_b, "omch2": omega_cdm, "mnu": mass, "nnu": n_eff}
        extra = {"num_massive_neutrinos": species}
        extra["halofit_version"] = self.one(
            "mead2020", "takahashi", "mead", "mead2020_feedback"
        )
        if mass > 0.11 and self.often(0.2):
            extra["neutrino_hierarchy"] = self.one("normal", "inverted")
        if self.often(0.1):
            params["TCMB"] = self.even(2.67, 2.78)
        if dark:
            params["w"], params["wa"] = dark
            extra["dark_energy_model"] = self.one("ppf", "ppf", "fluid")
        return params, extra

    def _class(self, h, omega_b, omega_cdm, mass, species, n_eff, dark):
        params = self.one(
            {"H0": 100 * h}, {"h": h}, {"h": h}, {"theta_s_100": self.even(0.98, 1.1)}
        )
        params["omega_b"] = omega_b
        if "h" in params and self.often(0.5):
            params["Omega_m"] = (omega_b + omega_cdm + mass / 93) / h**2
        else:
            params["omega_cdm"] = omega_cdm
        extra = {"N_ur": n_eff, "non_linear": "halofit"}
        if mass:
            extra |= {"N_ncdm": 1, "m_ncdm": mass / species, "deg_ncdm": species}
            extra["N_ur"] -= 1.0132 * species
        if dark:
            params["w0_fld"], params["wa_fld"] = dark
            extra |= {"Omega_Lambda": 0, "use_ppf": self.one("yes", "yes", "no")}
        return params, extra

    def redshifts(self, highest):
        """Return a request's z: a number, repeats, any order, or neighbours by round-off."""
        few = [round(self.even(0, highest), 1) for _ in range(self.one(1, 2, 3))]
        gap = self.one(1e-16, 1e-12, 1e-9, 1e-6)
        return self.one(
            few[0],
            few,
            [*few, 0, few[0]],
            np.array([*few, *(z + gap for z in few)]),
            np.linspace(0, 0.6, 7),
            [self.even(0, 1e-3), self.even(0, highest)],
        )

    def spectrum(self):
        options = {"z": self.redshifts(self.one(1, 3, 10))}
        options["k_max"] = self.one(0.3, 1, 2.5, self.even(0.1, 5))
        if self.often(0.8):
            options["nonlinear"] = self.one(False, False, True, (False, True))
        if self.often(0.6):
            pairs = [self.one(*PAIRS[self.code]) for _ in range(2)]
            options["vars_pairs"] = self.one(pairs, pairs[0], [list(pairs[0][::-1])])
        if self.often(0.15):
            options |= self.one(*REFUSED, *NEUTRAL, *NEUTRAL)
        return options

    def needs(self, derived, with_spectra):
        """Return one likelihood's requirements."""
        needs = {}
        for _ in range(self.one(1, 2, 3)):
            needs[self.one(*BACKGROUND)] = {"z": self.redshifts(self.one(3, 3, 1100))}
            needs[self.one(*derived)] = None
        if self.often(0.2):
            needs["angular_diameter_distance_2"] = {
                "z_pairs": [(0.3, 0.1 * 3), (0.2, self.even(1, 4))]
            }
        for _ in range(self.one(1, 2) if with_spectra else 0):
            name = self.one(
                "Pk_grid",
                "Pk_interpolator",
                "Pk_interpolator",
                "sigma_R",
                "sigma8_z",
                "fsigma8",
            )
            needs[name] = (
                self.spectrum() if name.startswith("Pk") else {"z": self.redshifts(3)}
            )
            if name == "sigma_R":
                radius = self.even(4, 40)
                needs[name]["R"] = self.one([radius], [30.0, 8.0, 8.0 + 1e-13, radius])
                needs[name]["vars_pairs"] = [self.one(MATTER, COLD)]
        if with_spectra and self.often(0.3):
            needs["sigma8"] = None
        return needs


def rounded(values):
    """Merge neighbours, which would spoil the real codes' own splines."""
    return np.unique(np.round(values, 5))
