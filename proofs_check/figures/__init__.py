"""The figures of Štrupl et al., from the authors' settings, certified values and repaired bounds.

`settings` has their values of α and their initial policies, with credit to their code.
"""
