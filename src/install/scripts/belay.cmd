@echo off
rem Belay's command line. Belay rewrites this file.
chcp 65001 >nul 2>nul <nul
setlocal DisableDelayedExpansion
set "runtime="
set "BELAY_HOME=@HOME@"
set "ELECTRON_RUN_AS_NODE=1"
@EXECUTABLES@
if not defined runtime for %%n in (node.exe) do set "runtime=%%~$PATH:n"
if not defined runtime goto broken
"%runtime%" "%~dp0cli.js" %*
exit /b %errorlevel%
:broken
>&2 echo @COMPLAINT@
exit /b 1
