"""ODEs, judged by the likelihood of the observed trajectory."""
