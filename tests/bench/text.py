"""Seeded text like a software team's, a third of it in Chinese."""

import random

from support import Json, current_work

_WORDS = {
    "en": {
        "part": "invoice export,login flow,search index,webhook queue,audit log,rate limiter,billing page,refund API,"
        "session cache,upload service,release pipeline,permission model,notification worker,schema migration,"
        "tax calculator,mobile checkout,feature flags,backup job,admin console,payment gateway",
        "verb": "Rework,Speed up,Document,Migrate,Harden,Split,Instrument,Simplify,Roll out,Retire,Backfill,Review",
        "fault": "times out,drops duplicates,leaks connections,returns stale rows,retries forever,rounds wrongly,"
        "deadlocks,skips the last page,ignores the time zone,logs secrets,runs out of memory,double-charges",
        "when": "under load,after a restart,for large tenants,on staging,at month end,with an empty cart,"
        "during failover,on slow networks,when the token expires,in the EU region",
        "title": "{verb} the {part},{verb} the {part} for v{n},Fix: the {part} {fault}",
        "sentence": "The {part} {fault} {when}; see `{file}` line {n}.,"
        "{verb} the {part} so that it no longer {fault} {when}.,"
        "{n} of the {part} tests pass at {sha}; the rest fail {when}.,"
        "PR #{n} moves the {part} behind a flag (p95 fell by {percent}%).,"
        'Support says that the {part} "{fault}" {when}; about {percent}% of calls are hit.',
    },
    "zh": {
        "part": "发票导出,登录流程,搜索索引,回调队列,审计日志,限流器,账单页面,退款接口,会话缓存,上传服务,"
        "发布流水线,权限模型,通知任务,表结构迁移,税费计算,移动端结算,灰度开关,备份任务,管理后台,支付网关",
        "verb": "重构,优化,梳理,迁移,加固,拆分,监控,简化,上线,下线,补全,评审",
        "fault": "超时,丢失数据,连接泄漏,返回旧数据,无限重试,舍入错误,死锁,漏掉最后一页,忽略时区,内存溢出,重复扣款",
        "when": "高并发时,重启之后,在大客户环境中,在预发环境,月末结算时,主备切换期间,弱网条件下,令牌过期时",
        "title": "{verb}{part},{verb}{part}（第 {n} 期）,修复{part}{fault}",
        "sentence": "{part}{when}会{fault}，详见 `{file}` 第 {n} 行。,"
        "{verb}{part}，避免{when}再次{fault}。,"
        "{part}已有 {n} 个用例在 {sha} 上通过，其余{when}失败。,"
        "合并请求 #{n} 为{part}加了开关，延迟下降 {percent}%。,"
        "客服反馈{part}{when}“{fault}”，约影响 {percent}% 的请求。",
    },
}
_CHOICES = {language: {slot: words.split(",") for slot, words in slots.items()} for language, slots in _WORDS.items()}


class Writer:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)

    def key(self) -> str:
        return self.random.randbytes(12).hex()

    def title(self) -> str:
        return self._fill("title", self._language())

    def sentence(self) -> str:
        return self._fill("sentence", self._language())

    def paragraph(self) -> str:
        language = self._language()
        return " ".join(self._fill("sentence", language) for _ in range(self.random.randint(2, 4)))

    def query(self, text: str) -> str:
        """Two of the topics that `text` mentions."""
        topics = [topic for words in _CHOICES.values() for topic in words["part"] + words["when"] if topic in text]
        return " ".join(self.random.sample(topics, min(2, len(topics))))

    def work(self) -> Json:
        language = self._language()
        disposition = self.random.choices(["continuable", "blocked", "complete"], [6, 1, 3])[0]
        return current_work(
            self._fill("title", language),
            *(self._fill("sentence", language) for _ in range(self.random.randint(1, 4))),
            next_action=None if disposition == "complete" else self._fill("sentence", language),
            disposition=disposition,
        )

    def _language(self) -> str:
        return self.random.choice(["en", "en", "zh"])

    def _fill(self, form: str, language: str) -> str:
        slots = {slot: self.random.choice(words) for slot, words in _CHOICES[language].items()}
        module = self.random.choice(_CHOICES["en"]["part"]).replace(" ", "_").lower()
        numbers = {"n": self.random.randint(2, 999), "percent": self.random.randint(2, 60)}
        return slots[form].format(**slots, **numbers, file=f"src/{module}.rs", sha=self.key()[:7])
