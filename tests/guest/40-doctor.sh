# shellcheck shell=bash
# doctor finds no failure
# needs:

use_engine docker
wattle doctor
