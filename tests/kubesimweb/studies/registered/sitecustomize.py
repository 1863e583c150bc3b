"""With this folder on PYTHONPATH, every process of kubesim has one more study."""

from simulation.studies import STUDIES

STUDIES["stranded"] = "stranded:StrandedStudy"
