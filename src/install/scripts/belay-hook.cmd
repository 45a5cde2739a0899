@echo off
rem Belay's hook. Belay rewrites this file.
chcp 65001 >nul 2>nul <nul
setlocal DisableDelayedExpansion
set "NODE_OPTIONS=" & set "NODE_EXTRA_CA_CERTS=" & set "runtime="
set "BELAY_HOME=@HOME@"
set "ELECTRON_RUN_AS_NODE=1"
@EXECUTABLES@
if not defined runtime for %%n in (node.exe) do set "runtime=%%~$PATH:n"
if not defined runtime goto refuse
if not exist "%~dp0start.cjs" goto refuse
if not exist "%~dp0hook.cjs" goto refuse
"%runtime%" "%~dp0start.cjs" %*
exit /b %errorlevel%
:refuse
findstr /i /r "@EVENTS@" >nul || goto broken
@REFUSALS@
:broken
>&2 echo @COMPLAINT@
exit /b 1
