from kubesimweb.cli import main

main(prog_name="kubesim")
