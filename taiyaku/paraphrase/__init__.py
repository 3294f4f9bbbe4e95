"""A Japanese paraphrase dictionary by bilingual pivoting (Kondo, Kajiwara and Ninomiya)."""
