"""The words in which logs tell how something went."""


def _words(listed: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in listed.split(","))


#: Word of failure -> its tag. A space may also be written as a hyphen, an underscore or nothing.
FAILURES = {
    word: tag
    for tag, listed in {
        "failed": """fail, fails, failed, failing, failure, failures, unsuccessful, unsuccessfully,
            did not succeed, not successful, not ok, servfail""",
        "error": "err, error, errors, errored, exception, exceptions, traceback",
        "fatal": "fatal",
        "crashed": """crash, crashes, crashed, crashing, panic, panicked, died, segfault, sigsegv,
            sigbus, sigill, sigfpe, segmentation fault, core dumped""",
        "killed": "killed, sigkill, by signal, was evicted, pod evicted",
        "aborted": "abort, aborted, aborting, sigabrt, rolled back",
        "denied": """denied, forbidden, unauthorized, unauthorised, unauthenticated, not permitted,
            not allowed, not authorized, not in sudoers, ufw block, eacces, eperm""",
        "refused": "refused, rejected, declined, bounced, econnrefused",
        "timeout": """timeout, timeouts, timed out, times out, etimedout, deadlock, deadlocked,
            hung, stuck""",
        "unable": "unable, cannot, can not, can't, could not, couldn't, gave up, giving up",
        "invalid": """invalid, illegal, malformed, mismatch, corrupt, corrupted, violation,
            violates, incorrect""",
        "not found": "not found, no such, does not exist, enoent, enotfound",
        "nxdomain": "nxdomain",
        "unavailable": """unavailable, unreachable, unhealthy, unresponsive, not responding, broke,
            broken, lost, reset by peer, back off, econnreset, epipe""",
        "exhausted": """exhausted, exceeded, overflow, insufficient, out of memory, oom, no space,
            disk full, is full, enospc, enomem""",
    }.items()
    for word in _words(listed)
}
FOREIGN_FAILURES = _words(
    "失败, 失敗, 错误, 錯誤, 异常, 超时, エラー, 실패, 오류, ошибка, Ошибка, Fehler, fehlgeschlagen"
)

# What follows each of these names says how it went. A name may be the end of a longer one.
ERRORS = _words("""err, error, errors, exception, exceptions, fail, failed, failure, failures,
    stack trace, traceback, exc info, exc text""")
#: What may follow one of those, as in `error_count`.
COUNTS = _words("count, items, jobs, tasks, requests, records, rows")
OF_ERRORS = (*COUNTS, "code", "message", "msg")
EXITS = _words("""exit, exited, exit code, exit status, exit value, return code, return value, rc,
    ret, retval, errno""")
#: After these, a status needs no more evidence that it is one.
ANSWERS = _words("status, code, http, responded, replied")
STATUSES = (*ANSWERS, *_words("result, outcome, response, returned, state, phase, reason, verdict"))
STATUSES += ("rcode",)
SUCCESSES = _words(
    "success, successful, succeeded, ok, passed, healthy, ready, valid, allowed, authorized"
)
#: Before one of the names above, these make it a setting or a label, as in `area_code`.
QUALIFIERS = _words("""ignore, skip, max, on, area, zip, post, postal, country, language, currency,
    product, item, promo""")

#: As the value of `errors`, these say what to do about one.
POLICIES = _words("remount-ro, continue, panic, ignore, replace, strict, coerce")
#: As the value of an error, these say that there was none.
NOTHING = frozenset(
    _words("0, -, null, nil, <nil>, none, undefined, n/a, false, no, [], {}, ok, success, ")
)
#: As the value of a status, these are failures too.
BAD = frozenset(
    _words("""false, no, nok, ko, bad, down, dead, degraded, deny, blocked, internal,
    critical, expired, evicted, cancelled, canceled, unknown, offline, fault, faulted, deferred,
    notready, not_ready, unimplemented, dataloss, data_loss, alreadyexists, already_exists""")
)

#: After a label, these tell what happened, and are no names.
STATES = _words("""up, on, off, ok, start, stop, begin, end, enter, exit, open, close, done, ready,
    busy, idle, online, alive, active, inactive, success, pause, resume, add, remove, lock, unlock,
    login, logout, connect, disconnect, enable, disable, allow, accept, reject, drop, null, none""")
#: As a label, these announce a message.
ANNOUNCING = _words("warn, warning, info, debug, notice, note, message, msg, reason, cause, event")
#: A name follows these, as in `queue order-events`.
THINGS = _words("""user, account, client, owner, sender, role, group, tenant, host, node, server,
    service, app, application, module, plugin, package, class, bean, component, resource, property,
    param, parameter, field, column, table, database, schema, index, topic, queue, channel, cache,
    bucket, file, directory, folder, volume, device, job, task, pod, container, namespace, cluster,
    profile, project, branch, region, zone, policy, rule, action, command, method, for""")
#: Words with digits that are no numbered things. Masking also keeps a short one, such as `ssh2`.
TERMS = _words("""v1, v2, v3, s3, ec2, k8s, k3s, x86, x64, x509, amd64, arm64, aarch64, win64,
    win32, int32, int64, uint32, uint64, float32, float64, base64, crc32, sha256, sha384, sha512,
    aes128, aes256, ed25519, utf16, latin1, http2, http3, socks4, socks5, oauth2, saml2, log4j,
    slf4j, neo4j, i18n, python3, sqlite3, apache2, urllib3, boto3, route53, fail2ban, cgroup2,
    overlay2, inet6""")
